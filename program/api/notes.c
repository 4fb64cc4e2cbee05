/* What an answer says of things that did not go as asked. */
#include "api.h"

#include <stdarg.h>

enum {
    LONGEST_NAME = 40,
    MAX_UNKNOWN = 16
};

const char *api_note(unsigned notes, size_t index) {
    static const char *const texts[] = {
        "the vocabulary cannot spell a byte of the prompt, which was left out",
        "the tokenizer changed the prompt; the answer follows the text that its tokens spell",
        "the prompt's start was dropped, to fit it and its answer in the context",
        "the draw is approximate: the settings saw only the covers found within the tolerance",
        "the text is longer than the context: all of it was scored, in a window that moves",
        "bias, penalties, bans and rules were not applied: this question is about the raw model",
        "the text was cut before it met its rule, so it is not valid",
        "exact_rules found no valid text within the budget, so the text was masked",
        "the rule was handed to vLLM, which masks, and takes the prompt as it is tokenized",
        "the schema names a format that no standard defines, which was taken as an annotation",
        "nothing is suggested in a file of secrets",
        "a snippet was dropped: its file holds secrets, or is ignored",
        "the project and any names were left out, since a remote engine gives no whole rows",
        MW_ALL_IGNORED_NOTE};
    for (size_t bit = 0; bit < MW_COUNT(texts); bit++)
        if (notes >> bit & 1 && index-- == 0)
            return texts[bit];
    return NULL;
}

void api_add_note(json_t **notes, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!*notes)
        *notes = json_array();
    json_array_append_new(*notes, api_string(text, strlen(text)));
}

json_t *api_notes(const api_call *call, const mw_result *result) {
    json_t *notes = json_array();
    for (size_t i = 0; api_note(result->notes, i); i++)
        json_array_append_new(notes, json_string(api_note(result->notes, i)));
    json_array_extend(notes, call->notes);
    return notes;
}

/* ---- Unknown fields ---- */

typedef struct {
    const char *name;
    mw_text best;
    size_t distance;
} nearest;

/* Levenshtein's distance, a row of its table at a time. */
size_t api_edit_distance(const char *name, mw_text known) {
    size_t length = MW_MIN(strlen(name), (size_t)LONGEST_NAME), row[LONGEST_NAME + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (size_t at = 0; at < known.length; at++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (name[i - 1] != known.bytes[at]);
            diagonal = row[i];
            row[i] = MW_MIN(replaced, MW_MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static void consider(nearest *n, const char *names) {
    for (const char *at = names; *at; at += strspn(at, " ")) {
        mw_text known = {at, strcspn(at, " ")};
        size_t distance = api_edit_distance(n->name, known);
        if (distance < n->distance)
            *n = (nearest){n->name, known, distance};
        at += known.length;
    }
}

/* Others' names for our fields, which no likeness of spelling would find. */
static const char *translated(const char *name) {
    static const char *const pairs[][2] = {
        {"continuation", "text"},      {"completion", "text"},
        {"n_predict", "max_tokens"},   {"max_length", "max_tokens"},
        {"num_return_sequences", "n"}, {"stop_strings", "stop"},
        {"stop_sequences", "stop"},    {"stop_token_ids", "end_tokens"},
        {"bad_words", "ban"},          {"n_probs", "logprobs"},
        {"input", "prompt"},           {"k", "count"}};
    for (size_t i = 0; i < MW_COUNT(pairs); i++)
        if (!strcmp(name, pairs[i][0]))
            return pairs[i][1];
    return name;
}

static nearest find_nearest(const char *name, const char *const *known) {
    nearest n = {name, {"", 0}, SIZE_MAX};
    const mw_setting *setting;
    for (; *known; known++)
        consider(&n, *known);
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        if (setting->kind != MW_FUNCTION)
            consider(&n, setting->name);
    return n;
}

void api_note_unknown(json_t **notes, json_t *fields, const char *const *known) {
    const char *name;
    json_t *value;
    size_t count = 0;
    json_object_foreach (fields, name, value) {
        if (json_is_null(value) || find_nearest(name, known).distance == 0)
            continue;
        if (++count > MAX_UNKNOWN) {
            api_add_note(notes, "more unknown fields were ignored");
            return;
        }
        mw_text best = find_nearest(translated(name), known).best;
        api_add_note(notes, "the unknown field '%.40s' was ignored; the nearest known is '%.*s'",
                     name, (int)best.length, best.bytes);
    }
}
