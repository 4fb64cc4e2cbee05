/* JSON fields to settings. Ranges are the core's to check. */
#include "api.h"

#include <errno.h>

typedef struct {
    const mw_vocab *vocab;
    mw_settings *settings;
    mw_tokens ids;
    mw_error *error;
} reading;

static const struct {
    const char *name, *words[3];
    double values[3];
    const char *wanted;
} WORDS[] = {{"conditioning", {"exact", "off"}, {1, 0}, "exact or off"},
             {"bos", {"auto", "on", "off"}, {-1, 1, 0}, "auto, on or off"},
             {"tail_bytes", {"all"}, {INFINITY}, "a number or all"}};

static mw_status read_scalar(reading *r, const char *name, const json_t *value) {
    if (json_is_number(value))
        return mw_settings_set(r->settings, name, json_number_value(value), r->error);
    if (json_is_boolean(value) && !strcmp(name, "logprobs"))
        return mw_settings_set(r->settings, name, json_is_true(value) ? 0 : -1, r->error);
    /* A switch is a setting that refuses both a half and a two. */
    if (json_is_boolean(value) && mw_settings_set(r->settings, name, 0.5, NULL) &&
        mw_settings_set(r->settings, name, 2, NULL))
        return mw_settings_set(r->settings, name, json_is_true(value), r->error);
    const char *text = json_string_value(value), *wanted = "a number";
    for (size_t i = 0; i < MW_COUNT(WORDS); i++) {
        if (strcmp(WORDS[i].name, name) != 0)
            continue;
        wanted = WORDS[i].wanted;
        for (size_t word = 0; text && word < 3 && WORDS[i].words[word]; word++)
            if (!strcmp(text, WORDS[i].words[word]))
                return mw_settings_set(r->settings, name, WORDS[i].values[word], r->error);
    }
    if (text)
        return mw_fail(r->error, MW_ERROR_ARGUMENT, "%s must be %s, got '%.40s'", name, wanted,
                       text);
    return api_wrong_type(name, wanted, r->error);
}

/* Digits in a string carry all 64 bits through JSON libraries that cannot. */
static mw_status read_seed(reading *r, const json_t *value) {
    const char *digits = json_string_value(value);
    double real = json_number_value(value);
    uint64_t seed = (uint64_t)json_integer_value(value);
    bool whole = json_is_integer(value);
    if (json_is_real(value) && real == floor(real) && real >= 0 && real <= 0x1p64) {
        seed = real < 0x1p64 ? (uint64_t)real : UINT64_MAX;
        whole = true;
    } else if (digits && *digits && !digits[strspn(digits, "0123456789")]) {
        errno = 0;
        seed = strtoull(digits, NULL, 10);
        whole = !errno;
    }
    if (!whole)
        return api_wrong_type("seed", "a whole number of at most 64 bits", r->error);
    mw_settings_set_seed(r->settings, seed);
    return MW_OK;
}

static mw_status read_strings(reading *r, const char *name, const json_t *value,
                              mw_status (*add)(mw_settings *, const char *, size_t, mw_error *)) {
    bool many = json_is_array(value);
    for (size_t i = 0; value && i < (many ? json_array_size(value) : 1); i++) {
        const json_t *string = many ? json_array_get(value, i) : value;
        if (!json_is_string(string))
            return api_wrong_type(name, "a string or an array of strings", r->error);
        MW_TRY(add(r->settings, json_string_value(string), json_string_length(string), r->error));
    }
    return MW_OK;
}

static mw_status read_token_text(reading *r, const char *name, const char *text, size_t length,
                                 mw_token *id) {
    *id = r->vocab ? mw_vocab_find(r->vocab, text, length) : 0;
    if (*id == MW_NO_TOKEN)
        return mw_fail(r->error, MW_ERROR_ARGUMENT,
                       "%s: '%.60s' is not one token; to block a string, use ban", name, text);
    return MW_OK;
}

static mw_status read_token(reading *r, const char *name, const json_t *value, mw_token *id) {
    if (json_is_string(value))
        return read_token_text(r, name, json_string_value(value), json_string_length(value), id);
    return api_read_id(value, name, id, r->error);
}

/* JSON has no infinity, so `false` and "-inf" ban. */
static mw_status add_bias(reading *r, const char *name, const mw_token *ids, size_t count,
                          const json_t *value) {
    bool bans = json_is_false(value) ||
                (json_is_string(value) && !strcmp(json_string_value(value), "-inf"));
    if (!bans && !json_is_number(value))
        return api_wrong_type(name, "given numbers, or -inf to ban", r->error);
    return mw_settings_add_bias(r->settings, ids, count,
                                bans ? -INFINITY : json_number_value(value), r->error);
}

static mw_status read_bias_map(reading *r, json_t *map) {
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value) {
        const char *digits = key + (*key == '-');
        mw_token id;
        if (*digits && !digits[strspn(digits, "0123456789")]) {
            json_t *number = json_real(fmax(fmin(strtod(key, NULL), 1e300), -1e300));
            mw_status status = api_read_id(number, "logit_bias", &id, r->error);
            json_decref(number);
            MW_TRY(status);
        } else {
            MW_TRY(read_token_text(r, "logit_bias", key, strlen(key), &id));
        }
        MW_TRY(add_bias(r, "logit_bias", &id, 1, value));
    }
    return MW_OK;
}

/* Pairs of a token, or an array of ids, and a bias. */
static mw_status read_bias_pairs(reading *r, const char *name, const json_t *pairs) {
    if (pairs && !json_is_array(pairs))
        return api_wrong_type(name, "an array of [token, bias] pairs", r->error);
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i), *target = json_array_get(pair, 0);
        if (json_array_size(pair) != 2)
            return api_wrong_type(name, "an array of [token, bias] pairs", r->error);
        MW_ALLOCATED(MW_RESERVE(&r->ids, 1), r->error);
        r->ids.count = !json_is_array(target);
        MW_TRY(json_is_array(target) ? api_read_ids(target, name, &r->ids, r->error)
                                     : read_token(r, name, target, r->ids.at));
        MW_TRY(add_bias(r, name, r->ids.at, r->ids.count, json_array_get(pair, 1)));
    }
    return MW_OK;
}

static mw_status read_token_list(reading *r, const json_t *fields, const char *name, bool ends) {
    const json_t *list = api_get(fields, name);
    if (list && !json_is_array(list))
        return api_wrong_type(name, "an array of tokens", r->error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        mw_token id;
        MW_TRY(read_token(r, name, json_array_get(list, i), &id));
        MW_TRY(ends ? mw_settings_add_end_token(r->settings, id, r->error)
                    : mw_settings_add_bias(r->settings, &id, 1, -INFINITY, r->error));
    }
    return MW_OK;
}

static mw_status read_all(reading *r, const json_t *fields) {
    const char *name;
    for (size_t i = 0; (name = mw_settings_name(i)); i++)
        if (api_get(fields, name))
            MW_TRY(read_scalar(r, name, api_get(fields, name)));
    if (api_get(fields, "seed"))
        MW_TRY(read_seed(r, api_get(fields, "seed")));
    MW_TRY(read_strings(r, "stop", api_get(fields, "stop"), mw_settings_add_stop));
    MW_TRY(read_strings(r, "ban", api_get(fields, "ban"), mw_settings_add_ban));
    json_t *bias = api_get(fields, "logit_bias");
    MW_TRY(json_is_object(bias) ? read_bias_map(r, bias) : read_bias_pairs(r, "logit_bias", bias));
    MW_TRY(read_bias_pairs(r, "sequence_bias", api_get(fields, "sequence_bias")));
    MW_TRY(read_token_list(r, fields, "suppress_tokens", false));
    return read_token_list(r, fields, "end_tokens", true);
}

mw_status api_read_settings(const json_t *fields, const mw_vocab *vocab, mw_settings *settings,
                            mw_error *error) {
    reading r = {.vocab = vocab, .settings = settings, .error = error};
    mw_status status = read_all(&r, fields);
    free(r.ids.at);
    return status;
}

bool api_implies_sampling(const json_t *fields) {
    static const char *const signs[] = {"top_k",          "top_p",      "min_p", "typical_p",
                                        "epsilon_cutoff", "eta_cutoff", "seed"};
    for (size_t i = 0; i < MW_COUNT(signs); i++)
        if (api_get(fields, signs[i]))
            return true;
    return json_number_value(api_get(fields, "n")) > 1;
}
