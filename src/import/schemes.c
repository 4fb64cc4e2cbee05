#include "import/schemes.h"

#include <stdio.h>

#include "text/utf8.h"

/* The patterns are JSON, with ` for its quotation marks. */
#define BYTES(splits) "{`type`: `ByteLevel`, `add_prefix_space`: null, `use_regex`: " splits "}"
#define STEPS(first, second) "{`pretokenizers`: [" first ", " second "]}"
#define DIGITS "{`type`: `Digits`, `individual_digits`: true}"
#define WORDS(digits)                                                                              \
    "{`type`: `Split`, `behavior`: `Isolated`, `invert`: null, `pattern`: {`Regex`: "              \
    "`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}" digits        \
    "| ?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+`}}"
#define METASPACE(scheme)                                                                          \
    "{`type`: `Metaspace`, `replacement`: `▁`, `split`: false, `prepend_scheme`: `" scheme "`}"
#define REPLACE "{`type`: `Replace`, `pattern`: {`String`: ` `}, `content`: `▁`}"
#define PREPEND "{`type`: `Prepend`, `prepend`: `▁`}"
#define BPE(whole_words, fallback)                                                                 \
    "{`ignore_merges`: " whole_words ", `byte_fallback`: " fallback ", `dropout`: null, "          \
    "`continuing_subword_prefix`: null, `end_of_word_suffix`: null}"
#define PLAIN BPE("null", "null")
#define FALLBACK BPE("null", "1")

static const mw_scheme SCHEMES[] = {
    {"null", BYTES("true"), PLAIN, .splitter = "gpt-2"},
    {"null", "{`pretokenizers`: [" BYTES("true") "]}", PLAIN, .splitter = "gpt-2"},
    {"null", STEPS(DIGITS, BYTES("true")), PLAIN, .splitter = "smollm"},
    {"null", STEPS(WORDS("{1,3}"), BYTES("false")), BPE("1", "null"), .splitter = "llama-bpe"},
    {"null", STEPS(WORDS("{1,3}"), BYTES("false")), PLAIN, .splitter = "dbrx"},
    {"null", STEPS(WORDS(""), BYTES("false")), PLAIN, .splitter = "qwen2"},
    {"{`type`: `NFC`}", STEPS(WORDS(""), BYTES("false")), PLAIN, "qwen2", .composes = true},
    {"{`normalizers`: [" PREPEND ", " REPLACE "]}", "null", FALLBACK, .adds_space = true},
    {"{`normalizers`: [" REPLACE "]}", "null", FALLBACK, .adds_space = false},
    {REPLACE, "null", FALLBACK, .adds_space = false},
    {"null", METASPACE("first"), FALLBACK, .adds_space = true, .space_scheme = "first"},
    {"null", METASPACE("always"), FALLBACK, .adds_space = true, .space_scheme = "always"},
    {"null", METASPACE("never"), FALLBACK, .adds_space = false},
};

static bool is_unset(const json_t *value) {
    return !value || json_is_null(value) || json_is_false(value) ||
           (json_is_string(value) && !json_string_length(value)) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

static bool matches(const json_t *value, json_t *pattern) {
    const char *key;
    json_t *inner;
    bool same = true;
    switch (json_typeof(pattern)) {
    case JSON_NULL:
        return is_unset(value);
    case JSON_TRUE:
        return !value || json_is_true(value);
    case JSON_INTEGER:
        return json_is_true(value);
    case JSON_OBJECT:
        json_object_foreach (pattern, key, inner) {
            same &= matches(json_object_get(value, key), inner);
        }
        return same;
    case JSON_ARRAY:
        for (size_t i = 0; i < json_array_size(pattern); i++)
            same &= matches(json_array_get(value, i), json_array_get(pattern, i));
        return same && json_array_size(value) == json_array_size(pattern);
    default:
        return json_equal(value, pattern);
    }
}

static bool has_part(const json_t *tokenizer, const char *key, const char *written) {
    char text[512];
    snprintf(text, sizeof text, "%s", written);
    for (char *quote = text; (quote = strchr(quote, '`'));)
        *quote = '"';
    json_t *pattern = json_loads(text, JSON_DECODE_ANY, NULL);
    bool has = pattern && matches(json_object_get(tokenizer, key), pattern);
    json_decref(pattern);
    return has;
}

const mw_scheme *mw_find_scheme(const json_t *tokenizer) {
    if (!json_is_array(json_object_get(json_object_get(tokenizer, "model"), "merges")))
        return NULL;
    for (const mw_scheme *scheme = SCHEMES; scheme < SCHEMES + MW_COUNT(SCHEMES); scheme++)
        if (has_part(tokenizer, "normalizer", scheme->normalizer) &&
            has_part(tokenizer, "pre_tokenizer", scheme->pre_tokenizer) &&
            has_part(tokenizer, "model", scheme->model))
            return scheme;
    return NULL;
}

/* ---- Scores ---- */

enum {
    LONGEST = 256
};

/* Of the merge that would join the parts on both sides of `starts[0]`; -1 if there is none. */
static json_int_t rank_at(const char *token, const size_t *starts, const json_t *ranks) {
    char pair[LONGEST + 2];
    snprintf(pair, sizeof pair, "%.*s %.*s", (int)(starts[0] - starts[-1]), token + starts[-1],
             (int)(starts[1] - starts[0]), token + starts[0]);
    const json_t *rank = json_object_get(ranks, pair);
    return rank ? json_integer_value(rank) : -1;
}

bool mw_score_by_merges(const char *token, const json_t *ranks, float *score) {
    size_t length = strlen(token), starts[LONGEST + 1], parts = 0;
    *score = 0;
    if (length > LONGEST)
        return false;
    for (size_t at = 0; at < length; at++)
        if (!mw_is_continuation(token[at]))
            starts[parts++] = at;
    starts[parts] = length;
    for (; parts > 1; parts--) {
        size_t best = 0;
        json_int_t best_rank = -1;
        for (size_t i = 1; i < parts; i++) {
            json_int_t rank = rank_at(token, starts + i, ranks);
            if (rank >= 0 && (!best || rank < best_rank)) {
                best = i;
                best_rank = rank;
            }
        }
        if (!best)
            return parts > 2;
        *score = -(float)best_rank;
        memmove(starts + best, starts + best + 1, (parts - best) * sizeof *starts);
    }
    return true;
}
