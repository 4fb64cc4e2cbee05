#include "chat/quoting.h"

#include "text/characters.h"
#include "json/verbatim.h"

/* U+FDD1. One that the caller has written is doubled. */
static const mw_text BREAK = {"\xEF\xB7\x91", 3};

enum {
    MOST_NAMES = 16 /* that are tried one by one; any more are always broken */
};

typedef struct {
    const mw_template *chat;
    const mw_llama_tokenizer *tokenizer;
    json_t *given;
    /* The markers that the caller's strings name, and which of them to leave whole. */
    const mw_marker *named[MOST_NAMES];
    bool whole[MOST_NAMES];
    size_t count;
    mw_error *error;
} quoting;

void mw_rendering_release(mw_rendering *rendering) {
    free(rendering->text.at);
    free(rendering->quoted.at);
    *rendering = (mw_rendering){0};
}

/* ---- Breaking names ---- */

static bool should_break(quoting *q, const mw_marker *marker) {
    if (!marker || !(marker->control || marker->structural))
        return false;
    size_t i = 0;
    while (i < q->count && q->named[i] != marker)
        i++;
    if (i == q->count && i < MOST_NAMES)
        q->named[q->count++] = marker;
    return i == MOST_NAMES || !q->whole[i];
}

static json_t *break_names(quoting *q, const char *bytes, size_t length) {
    mw_text text = {bytes, length};
    mw_bytes broken = {0};
    bool stored = MW_RESERVE(&broken, length + 1);
    for (size_t at = 0, size; stored && at < length;) {
        mw_text character = mw_part(text, at, at + mw_character_at(text, at).length);
        stored = MW_APPEND(&broken, character.bytes, character.length);
        if (mw_same_text(character, BREAK) ||
            should_break(q, mw_marker_at(q->tokenizer, bytes + at, length - at, true, &size)))
            stored = stored && MW_APPEND(&broken, BREAK.bytes, BREAK.length);
        at += character.length;
    }
    json_t *string = stored ? json_stringn_nocheck(broken.at, broken.count) : NULL;
    free(broken.at);
    return string;
}

/* A copy with names broken in every string and key; NULL if memory is short. */
static json_t *broken_copy(quoting *q, json_t *value) {
    if (json_is_string(value) && !mw_verbatim_text(value))
        return break_names(q, json_string_value(value), json_string_length(value));
    if (!json_is_array(value) && !json_is_object(value))
        return json_copy(value);
    json_t *inner, *copy = json_is_array(value) ? json_array() : json_object();
    const char *key;
    int failed = 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        failed |= json_array_append_new(copy, broken_copy(q, json_array_get(value, i)));
    json_object_foreach (value, key, inner) {
        json_t *name = break_names(q, key, strlen(key));
        failed |= json_object_set_new_nocheck(copy, json_string_value(name), broken_copy(q, inner));
        json_decref(name);
    }
    if (failed)
        json_decref(copy);
    return failed ? NULL : copy;
}

/* ---- Rendering ---- */

/* A break flags the byte before it, which is enough to keep the name from being read. */
static bool take_part(void *user, const char *text, size_t length, bool quoted) {
    mw_rendering *r = user;
    if (!MW_RESERVE(&r->text, r->text.count + length + 1) ||
        !MW_RESERVE(&r->quoted, r->text.count + length + 1))
        return false;
    for (size_t i = 0; i < length; i++) {
        mw_text rest = {text + i, length - i};
        bool is_break = mw_starts_with(rest, BREAK);
        if (is_break && !mw_starts_with(mw_part(rest, BREAK.length, rest.length), BREAK)) {
            r->quoted.at[r->text.count - (r->text.count > 0)] = true;
            i += BREAK.length - 1;
            continue;
        }
        if (is_break)
            i += BREAK.length;
        r->quoted.at[r->text.count] = quoted;
        r->text.at[r->text.count++] = text[i];
    }
    r->quoted.count = r->text.count;
    return true;
}

static mw_status render(quoting *q, mw_rendering *rendering) {
    json_t *variables = broken_copy(q, q->given);
    rendering->text.count = 0;
    mw_status status = variables && take_part(rendering, "", 0, false)
                           ? mw_template_render(q->chat, variables, take_part, rendering, q->error)
                           : mw_no_memory(q->error);
    json_decref(variables);
    return status;
}

/* Takes the rendering with these names left whole, if it has the same text. */
static bool try_breaking(quoting *q, mw_rendering *best) {
    mw_rendering tried = {0};
    bool same = render(q, &tried) == MW_OK && tried.text.count == best->text.count &&
                !memcmp(tried.text.at, best->text.at, tried.text.count);
    mw_rendering_release(same ? best : &tried);
    if (same)
        *best = tried;
    return same;
}

mw_status mw_render_quoted(const mw_template *chat, const mw_llama_tokenizer *tokenizer,
                           json_t *given, mw_rendering *rendering, mw_error *error) {
    quoting q = {.chat = chat, .tokenizer = tokenizer, .given = given, .error = error};
    memset(q.whole, true, sizeof q.whole);
    MW_TRY(render(&q, rendering));
    memset(q.whole, false, sizeof q.whole);
    if (!q.count || try_breaking(&q, rendering))
        return MW_OK;
    memset(q.whole, true, sizeof q.whole);
    for (size_t i = 0; i < q.count; i++) {
        q.whole[i] = false;
        q.whole[i] = !try_breaking(&q, rendering);
    }
    return MW_OK;
}
