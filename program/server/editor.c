#include "editor.h"

#include "base/limits.h"
#include "text/characters.h"
#include "text/markers.h"

/* ---- Prompts with markers ---- */

#define NOWHERE SIZE_MAX

static size_t find(mw_text text, const char *name) {
    const char *at = name ? memmem(text.bytes, text.length, name, strlen(name)) : NULL;
    return at ? (size_t)(at - text.bytes) : NOWHERE;
}

static json_t *string_of(mw_text text) {
    return json_stringn_nocheck(text.bytes, text.length);
}

static void add_snippet(json_t *snippets, mw_text name, mw_text text) {
    if (mw_skip_blanks(text, strspn(text.bytes, "\r\n")) >= text.length)
        return;
    json_t *snippet = json_pack("{so}", "text", string_of(text));
    if (name.length)
        api_set(snippet, "filename", string_of(name));
    json_array_append_new(snippets, snippet);
}

/* What comes before the markers: any text, or a repository's name and its files. */
static json_t *read_other_files(const exchange *x, mw_text text, const char *const *names) {
    const char *separator = names[MW_FIM_SEPARATOR];
    json_t *snippets = json_array();
    size_t end = MW_MIN(find(text, separator), text.length);
    bool is_bos = end && mw_vocab_find(x->server->vocab, text.bytes, end) != MW_NO_TOKEN;
    if (!is_bos && find(text, names[MW_FIM_REPOSITORY]) >= end)
        add_snippet(snippets, mw_part(text, 0, 0), mw_part(text, 0, end));
    while (end < text.length) {
        text = mw_part(text, end + strlen(separator), text.length);
        end = MW_MIN(find(text, separator), text.length);
        size_t name = MW_MIN(mw_line_end(text, 0), end);
        add_snippet(snippets, mw_part(text, 0, name), mw_part(text, MW_MIN(name + 1, end), end));
    }
    return snippets;
}

/* What follows one marker, up to the next. The three come in several orders. */
static mw_text section(mw_text prompt, const char *const *names, const size_t *positions,
                       size_t own) {
    size_t end = prompt.length;
    if (positions[own] == NOWHERE)
        return mw_part(prompt, end, end);
    size_t begin = positions[own] + strlen(names[own]);
    for (size_t i = 0; i <= MW_FIM_MIDDLE; i++)
        if (positions[i] > positions[own])
            end = MW_MIN(end, positions[i]);
    return mw_part(prompt, MW_MIN(begin, end), end);
}

static mw_status take_apart(exchange *x, mw_text prompt, const char *const *names,
                            const size_t *positions) {
    mw_text prefix = section(prompt, names, positions, MW_FIM_PREFIX);
    mw_text middle = section(prompt, names, positions, MW_FIM_MIDDLE);
    size_t first = MW_MIN(positions[MW_FIM_PREFIX], positions[MW_FIM_SUFFIX]);
    mw_bytes before = {0};
    bool stored = MW_RESERVE(&before, 1) && MW_APPEND(&before, prefix.bytes, prefix.length) &&
                  MW_APPEND(&before, middle.bytes, middle.length);
    if (stored) {
        exchange_set(x, "suffix", string_of(section(prompt, names, positions, MW_FIM_SUFFIX)));
        exchange_default(x, "input_extra", read_other_files(x, mw_part(prompt, 0, first), names));
        exchange_set(x, "prompt", string_of((mw_text){before.at, before.count}));
    }
    free(before.at);
    MW_ALLOCATED(stored, error_of(x));
    return MW_OK;
}

/* Clients choose the markers by their own settings, so any family's are read, whatever the model.
 */
static mw_status read_markers(exchange *x) {
    const json_t *given = api_get(x->fields, "prompt");
    mw_text prompt = {json_string_value(given), json_string_length(given)};
    const char *const *names;
    for (size_t family = 0; (names = mw_fim_names(family)); family++) {
        size_t positions[] = {find(prompt, names[MW_FIM_PREFIX]),
                              find(prompt, names[MW_FIM_SUFFIX]),
                              find(prompt, names[MW_FIM_MIDDLE])};
        if (positions[MW_FIM_PREFIX] != NOWHERE && positions[MW_FIM_SUFFIX] != NOWHERE &&
            (positions[MW_FIM_MIDDLE] != NOWHERE || !names[MW_FIM_MIDDLE]))
            return take_apart(x, prompt, names, positions);
    }
    return MW_OK;
}

/* ---- Requests ---- */

static const json_t *own_or_default(const exchange *x, const char *name) {
    const json_t *own = api_get(x->fields, name);
    return own ? own : api_get(x->server->options.fields, name);
}

static bool is_asked(const exchange *x, const char *name) {
    const json_t *value = own_or_default(x, name);
    return value && !json_is_false(value);
}

static bool has_conditioning_off(const exchange *x) {
    const json_t *value = own_or_default(x, "conditioning");
    return api_is_text(value, "off") || json_is_false(value) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

/* These ask about the prompt itself, so it must stay as it was sent. */
static bool wants_prompt_as_sent(const exchange *x) {
    return has_conditioning_off(x) || is_asked(x, "echo") || is_asked(x, "prompt_logprobs") ||
           is_asked(x, "prompt_ids") || json_number_value(api_get(x->fields, "best_of")) > 1;
}

static void claim(exchange *x) {
    x->question = MW_INLINE;
    exchange_set(x, "samplers", NULL);
    exchange_default(x, "parse_special", json_false());
}

mw_status editor_claim_infill(exchange *x) {
    if (x->server->options.editor && !wants_prompt_as_sent(x))
        claim(x);
    return MW_OK;
}

mw_status editor_claim_completion(exchange *x) {
    json_t *prompt = api_get(x->fields, "prompt");
    if (!x->server->options.editor || wants_prompt_as_sent(x))
        return MW_OK;
    if (json_array_size(prompt) == 1 && json_is_string(json_array_get(prompt, 0)))
        exchange_set(x, "prompt", json_incref(json_array_get(prompt, 0)));
    if (!json_is_string(api_get(x->fields, "prompt")))
        return MW_OK;
    if (!api_get(x->fields, "suffix") && !json_is_false(own_or_default(x, "parse_special")))
        MW_TRY(read_markers(x));
    if (api_get(x->fields, "suffix"))
        claim(x);
    return MW_OK;
}

mw_status editor_add_call(exchange *x) {
    int64_t samples = 1;
    MW_TRY(api_get_whole(x->fields, "n", 1, MAX_SAMPLES, &samples, error_of(x)));
    bool remote = api_get(x->server->options.fields, "url");
    if (remote && samples > 1)
        api_add_note(&x->notes, "vLLM gives one suggestion, so the other samples are empty");
    exchange_set(x, "count", json_integer(remote ? 1 : MW_MIN(samples, MW_MAX_INLINE_COUNT)));
    if (json_number_value(api_get(x->fields, "max_tokens")) == INT32_MAX)
        exchange_set(x, "max_tokens", NULL);
    x->must_fit = false;
    x->predict_ms = 0; /* an answer that followed the clock would change as the cache fills */
    MW_TRY(exchange_add_call(x));
    x->calls.at->samples = (size_t)samples;
    return MW_OK;
}
