#include "recognizers/json_part.h"

#include "recognizers/reader.h"

typedef struct {
    mw_notation_state notation;
    size_t json_length;
} position;

typedef struct {
    const mw_part_rule *rule;
    mw_reader json;
    MW_ARRAY(position) trail; /* one more than the text has bytes */
    mw_bytes added;           /* scratch */
} state;

static void release(void *own) {
    state *s = own;
    mw_reader_close(&s->json);
    free(s->trail.at);
    free(s->added.at);
    free(s);
}

static void *start(void *user) {
    state *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->rule = user;
    if (mw_reader_open(&s->json, &s->rule->json, NULL) == MW_OK &&
        mw_reader_read(&s->json, mw_text_of(s->rule->part->before)) &&
        MW_PUSH(&s->trail, ((position){.json_length = s->json.length})))
        return s;
    release(s);
    return NULL;
}

/* ---- Steps ---- */

static position last_of(const state *s) {
    return s->trail.at[s->trail.count - 1];
}

static void back(void *own, size_t count) {
    state *s = own;
    s->trail.count -= count;
    mw_reader_back_to(&s->json, last_of(s).json_length);
}

static bool may_follow(state *s, const char *json) {
    return mw_reader_reach(&s->json, mw_string_text(json)) == strlen(json);
}

/* Reads the start of the quote as characters of the string. The caller takes them back. */
static bool read_as_characters(state *s, size_t held) {
    s->added.count = 0;
    return mw_append_escaped(&s->added, (mw_text){s->rule->part->quote.at, held}) &&
           mw_reader_read(&s->json, mw_text_of(s->added));
}

static bool step(void *own, unsigned char byte) {
    state *s = own;
    const mw_json_part *part = s->rule->part;
    position next = last_of(s);
    s->added.count = 0;
    bool is_taken = mw_translate(part, &next.notation, (mw_text){(char *)&byte, 1}, &s->added) &&
                    mw_reader_read(&s->json, mw_text_of(s->added));
    next.json_length = s->json.length;
    if (is_taken && next.notation.held && mw_in_bare_string(part, next.notation))
        is_taken = may_follow(s, "\"") || read_as_characters(s, next.notation.held);
    is_taken = is_taken && MW_PUSH(&s->trail, next);
    back(s, 0);
    return is_taken;
}

static bool may_end(void *own) {
    state *s = own;
    mw_notation_state at = last_of(s).notation;
    if (s->rule->part->notation != MW_JSON_VALUE || at.is_whole)
        return at.is_whole;
    return !at.depth && !at.json.inside && (may_follow(s, ",") || may_follow(s, "}"));
}

static mw_status wait_for_json(void *own, mw_error *error) {
    return mw_reader_wait(&((state *)own)->json, error);
}

/* ---- Masks. Inside a string, nearly all tokens mean the same as in JSON. The others are let
 * through, and are read only if they are drawn. Outside, few bytes can follow, so steps are quick.
 */

static bool mask_in_string(state *s, size_t held, uint32_t *bits) {
    const mw_part_rule *rule = s->rule;
    if (!read_as_characters(s, held) || !rule->json.mask(s->json.state, bits))
        return false;
    for (size_t word = 0; word < mw_mask_words(rule->vocab->size); word++)
        bits[word] |= rule->special[word];
    mw_range going_on = mw_range_starting(rule->vocab, rule->part->quote.at + held, 1);
    for (size_t i = going_on.begin; i < going_on.end; i++)
        mw_mask_add(bits, (size_t)rule->vocab->sorted[i]);
    return true;
}

static bool mask(void *own, uint32_t *bits) {
    state *s = own;
    mw_notation_state at = last_of(s).notation;
    if (s->rule->part->notation == MW_JSON_VALUE)
        return at.json.inside && s->rule->json.mask(s->json.state, bits);
    bool is_inside = mw_in_bare_string(s->rule->part, at) || at.in_bare_key ||
                     (at.wants_key && mw_reader_read(&s->json, mw_string_text("\"")));
    bool is_masked = is_inside && mask_in_string(s, at.held, bits);
    back(s, 0);
    return is_masked;
}

static bool is_special(const mw_json_part *part, mw_text text) {
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if ((unsigned char)byte < ' ' || byte == '"' || byte == '\\' || byte == *part->quote.at ||
            (part->notation == MW_BARE_KEYS && (byte == ':' || byte == '}')))
            return true;
    }
    return false;
}

bool mw_part_recognizer(mw_part_rule *rule, mw_recognizer *recognizer) {
    rule->special = calloc(mw_mask_words(rule->vocab->size), sizeof *rule->special);
    if (!rule->special)
        return false;
    for (size_t id = 0; rule->part->quote.count && id < rule->vocab->size; id++)
        if (is_special(rule->part, mw_new_text(rule->vocab, (mw_token)id, 0)))
            mw_mask_add(rule->special, id);
    *recognizer = (mw_recognizer){.size = sizeof *recognizer,
                                  .user = rule,
                                  .start = start,
                                  .step = step,
                                  .back = back,
                                  .may_end = may_end,
                                  .release = release,
                                  .mask = rule->json.mask ? mask : NULL,
                                  .wait = wait_for_json};
    return true;
}
