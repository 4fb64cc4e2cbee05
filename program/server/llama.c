/* llama-server's POST /completion and POST /infill. */
#include "protocols.h"

#include <stdio.h>

#include "editor.h"
#include "foreign.h"
#include "replies.h"
#include "text/window.h"

const char NO_FIM_NOTE[] =
    "this model has no fill-in-the-middle tokens, so /infill completes from the prefix alone";

/* ---- Requests ---- */

static void clamp(exchange *x, const char *name, double low, double high) {
    const json_t *value = api_get(x->fields, name);
    if (json_is_number(value))
        exchange_set(x, name, json_real(fmin(fmax(json_number_value(value), low), high)));
}

/* A default that the engine would refuse is left out, so that a plain request works. */
static void add_defaults(exchange *x) {
    const char *name;
    json_t *value, *defaults = llama_defaults();
    if (api_get(x->server->options.fields, "url")) /* vLLM cannot apply it before temperature */
        json_object_del(defaults, "top_p");
    if (!is_for_editor(x) && !engine_takes(x, "min_p", 0.05) && !api_get(x->fields, "min_p")) {
        json_object_del(defaults, "min_p");
        api_add_note(&x->notes, "the default min_p was left out, as this vLLM cannot honour it");
    }
    json_object_foreach (defaults, name, value) {
        exchange_default(x, name, json_incref(value));
    }
    json_decref(defaults);
}

static mw_status read_sampling(exchange *x) {
    json_t *logprobs = api_get(x->fields, "logprobs");
    if (json_is_boolean(logprobs))
        exchange_default(x, "n_probs", json_integer(json_is_true(logprobs)));
    else if (json_number_value(logprobs) != -1)
        exchange_default(x, "n_probs", json_incref(logprobs));
    add_defaults(x);
    MW_TRY(read_foreign_fields(x));
    exchange_set(x, "logprobs", json_integer(MW_MAX(x->logprobs, x->prompt_logprobs)));
    clamp(x, "temperature", 0, INFINITY);
    clamp(x, "top_k", 0, INFINITY);
    clamp(x, "top_p", 0, 1);
    if (json_number_value(api_get(x->fields, "seed")) == UINT32_MAX) /* its way to ask for none */
        exchange_set(x, "seed", NULL);
    if (json_is_true(api_get(x->fields, "ignore_eos"))) /* there it bans the end tokens */
        exchange_set(x, "min_tokens", json_integer(INT32_MAX));
    return read_samplers(x);
}

static mw_status read_common(exchange *x) {
    const json_t *paths = api_get(x->fields, "response_fields");
    bool strings = !paths || json_is_array(paths);
    for (size_t i = 0; i < json_array_size(paths); i++)
        strings &= json_is_string(json_array_get(paths, i));
    if (!strings || json_array_size(paths) > MAX_STRINGS)
        return api_wrong_type("response_fields", "a short array of strings", error_of(x));
    return read_sampling(x);
}

static mw_status read_completion(exchange *x) {
    MW_TRY(read_common(x));
    if (is_for_editor(x))
        return editor_add_call(x);
    exchange_default(x, "parse_special", json_true());
    return exchange_add_prompts(x);
}

static mw_status join_prefix(exchange *x, mw_text prefix) {
    const json_t *typed = api_get(x->fields, "prompt");
    size_t length = json_string_length(typed);
    mw_bytes joined = {0};
    bool stored = MW_APPEND(&joined, prefix.bytes, prefix.length) &&
                  MW_APPEND(&joined, json_string_value(typed), length);
    if (stored)
        exchange_set(x, "prompt", json_stringn_nocheck(joined.at, joined.count));
    free(joined.at);
    MW_ALLOCATED(stored, error_of(x));
    /* Clients that send no line of their own leave it at the prefix's end. */
    if (length)
        exchange_set(x, "typed_bytes", json_integer((json_int_t)length));
    return MW_OK;
}

/* Leaves room for the answer, and a little for the line being typed. */
static mw_status keep_steady_window(exchange *x) {
    const json_t *prompt = api_get(x->fields, "prompt"), *most = api_get(x->fields, "max_tokens");
    size_t context = x->server->context, start;
    size_t answer = (size_t)fmin(fmax(json_number_value(most), 0), (double)context / 4);
    mw_window window = {.vocab = x->server->vocab,
                        .tokens = context - answer - MW_MIN(context / 8, 64),
                        .lines = SIZE_MAX};
    mw_text text = {json_string_value(prompt), json_string_length(prompt)};
    if (!text.bytes || json_is_false(api_get(x->fields, "truncate")))
        return MW_OK;
    MW_TRY(mw_window_start(window, text, &start, error_of(x)));
    exchange_set(x, "prompt", json_stringn_nocheck(text.bytes + start, text.length - start));
    x->truncated = start > 0;
    if (x->truncated)
        api_add_note(&x->notes, "%s", api_note(MW_NOTE_TRUNCATED, 0));
    return MW_OK;
}

static mw_status read_infill(exchange *x) {
    mw_text prefix = {0}, suffix = {0};
    MW_TRY(api_get_text(x->fields, "input_prefix", &prefix, error_of(x)));
    MW_TRY(api_get_text(x->fields, "input_suffix", &suffix, error_of(x)));
    if (!prefix.bytes || !suffix.bytes)
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT, "%s is missing",
                       prefix.bytes ? "input_suffix" : "input_prefix");
    MW_TRY(read_common(x));
    MW_TRY(join_prefix(x, prefix));
    exchange_set(x, "suffix", json_incref(api_get(x->fields, "input_suffix")));
    if (is_for_editor(x))
        return editor_add_call(x);
    x->without_fim = !mw_model_has_fim(x->server->model);
    if (x->without_fim) {
        api_add_note(&x->notes, "%s", NO_FIM_NOTE);
        if (!atomic_exchange(&x->server->said_no_fim, true))
            fprintf(stderr, "midword: %s; see --editor\n", NO_FIM_NOTE);
        exchange_set(x, "suffix", NULL);
        MW_TRY(keep_steady_window(x));
    }
    exchange_default(x, "truncate", json_true());
    return exchange_add_call(x);
}

/* ---- Replies ---- */

static void add_timing(json_t *timings, const char *stage, size_t count, double seconds) {
    static const char *const names[] = {"n", "ms", "per_token_ms", "per_second"};
    json_t *values[] = {json_integer((json_int_t)count), json_real(seconds * 1000),
                        json_real(count ? seconds * 1000 / (double)count : 0),
                        json_real(seconds > 0 ? (double)count / seconds : 0)};
    for (size_t i = 0; i < MW_COUNT(names); i++) {
        char name[32];
        snprintf(name, sizeof name, "%s_%s", stage, names[i]);
        api_set(timings, name, values[i]);
    }
}

static json_t *timings_of(const sample *s, const mw_result *result) {
    size_t computed = result->first_byte.tokens;
    json_t *timings =
        json_pack("{sI}", "cache_n",
                  (json_int_t)(result->prompt_length - MW_MIN(computed, result->prompt_length)));
    add_timing(timings, "prompt", computed, s->run->first_text - s->owner->task.arrived);
    add_timing(timings, "predicted", result->step_count,
               (s->run->ended ? s->run->ended : mw_now()) - s->run->first_text);
    return timings;
}

static json_t *settings_of(const sample *s) {
    json_t *settings = json_pack("{sI}", "n_ctx", (json_int_t)s->owner->server->context);
    const char *name;
    for (size_t i = 0; (name = mw_settings_name(i)); i++) {
        double value = mw_settings_get(s->call->settings, name);
        api_set(settings, name,
                value == floor(value) ? json_integer((json_int_t)value) : json_real(value));
    }
    return settings;
}

static json_t *make_part(const sample *s, const mw_chunk *chunk, bool last) {
    const mw_result *result = result_of(s);
    json_t *tokens = json_array();
    for (size_t i = 0; i < chunk->step_count && (!s->limit || chunk->steps[i].offset < s->length);
         i++)
        json_array_append_new(tokens, json_integer(chunk->steps[i].choice.token));
    json_t *part = json_pack("{sI}", "index", (json_int_t)s->run->index);
    api_set_bytes(part, "content", chunk->text, chunk->length);
    api_set(part, "tokens", tokens);
    api_set_count(part, "id_slot", 0);
    api_set(part, "stop", json_boolean(last));
    api_set_count(part, "tokens_predicted", result->step_count);
    api_set_count(part, "tokens_evaluated", result->prompt_length);
    if (s->owner->logprobs >= 0)
        api_set(part, "completion_probabilities",
                step_logprobs(s, chunk->steps, chunk->step_count));
    if (last || json_is_true(api_get(s->owner->fields, "timings_per_token")))
        api_set(part, "timings", timings_of(s, result));
    return part;
}

/* Takes the reply, and gives the asked-for paths as flat keys. */
static json_t *keep_fields(json_t *reply, const json_t *paths) {
    json_t *kept = json_object();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        json_t *value = reply;
        for (const char *at = path; value && at;
             at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
            char key[64];
            snprintf(key, sizeof key, "%.*s", (int)strcspn(at, "/"), at);
            value = json_object_get(value, key);
        }
        if (value)
            json_object_set(kept, path, value);
    }
    json_decref(reply);
    return kept;
}

static void add_ending(json_t *part, const sample *s) {
    const mw_result *result = result_of(s);
    mw_finish finish = s->limit ? MW_FINISH_LENGTH : result->finish;
    json_t *word = api_get(s->owner->fields, "stop");
    if (json_is_array(word))
        word = json_array_get(word, result->stop_index);
    if (finish == MW_FINISH_STOP) {
        api_set_text(part, "stop_type", "word");
        json_object_set(part, "stopping_word", word);
    } else {
        api_set_text(part, "stop_type",
                     finish == MW_FINISH_END || finish == MW_FINISH_RULE ? "eos" : "limit");
        api_set_text(part, "stopping_word", "");
    }
}

static json_t *make_last_part(const sample *s, const mw_chunk *chunk) {
    const exchange *x = s->owner;
    const mw_result *result = result_of(s);
    size_t held = result->prompt_length + result->step_count;
    json_t *part = make_part(s, chunk, true);
    api_set_text(part, "model", mw_model_name(x->server->model));
    api_set_count(part, "tokens_cached", held);
    api_set(part, "generation_settings", settings_of(s));
    api_set(part, "prompt", spell_tokens(x->server->vocab, result->prompt, result->prompt_length));
    api_set(part, "has_new_line", json_boolean(memchr(result->text, '\n', s->length)));
    api_set(part, "truncated",
            json_boolean(x->truncated || result->notes & MW_NOTE_TRUNCATED ||
                         held >= x->server->context));
    add_ending(part, s);
    add_own_fields(part, s);
    const json_t *paths = api_get(x->fields, "response_fields");
    return json_array_size(paths) ? keep_fields(part, paths) : part;
}

static void stream(sample *s, const mw_chunk *chunk) {
    send_event(s->owner,
               chunk ? make_part(s, chunk, false) : make_last_part(s, &(mw_chunk){.text = ""}));
}

static json_t *reply(exchange *x) {
    json_t *parts = x->sample_count > 1 ? json_array() : NULL;
    for (size_t i = 0; i < x->sample_count; i++) {
        mw_chunk whole = whole_chunk(&x->samples[i]);
        json_t *part = make_last_part(&x->samples[i], &whole);
        if (x->sample_count == 1)
            return part;
        json_array_append_new(parts, part);
    }
    return parts;
}

const protocol LLAMA_COMPLETION = {
    .choose = editor_claim_completion, .read = read_completion, .reply = reply, .stream = stream};
const protocol LLAMA_INFILL = {
    .choose = editor_claim_infill, .read = read_infill, .reply = reply, .stream = stream};
