/* JSON fields to settings. Ranges are the core's to check. */
#include "api.h"

#include <errno.h>

typedef struct {
    const mw_vocab *vocab;
    mw_settings *settings;
    mw_tokens ids;
    mw_error *error;
} reading;

static mw_status read_number(reading *r, const mw_setting *setting, const json_t *value) {
    const char *name = setting->name;
    if (json_is_number(value))
        return mw_settings_set(r->settings, name, json_number_value(value), r->error);
    if (json_is_string(value))
        return mw_settings_set_word(r->settings, name, json_string_value(value), r->error);
    if (json_is_boolean(value) && !strcmp(name, "logprobs")) /* true asks for no alternatives */
        return mw_settings_set(r->settings, name, json_is_true(value) ? 0 : -1, r->error);
    if (json_is_boolean(value) && setting->kind != MW_REAL && setting->high == 1)
        return mw_settings_set(r->settings, name, json_is_true(value), r->error);
    return api_wrong_type(name, mw_setting_wants(setting).text, r->error);
}

/* Digits in a string carry all 64 bits through JSON libraries that cannot. */
static mw_status read_seed(reading *r, const json_t *value) {
    const char *digits = mw_verbatim_text(value);
    if (!digits)
        digits = json_string_value(value);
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

static mw_status read_strings(reading *r, const mw_setting *setting, const json_t *value) {
    bool many = json_is_array(value);
    for (size_t i = 0; i < (many ? json_array_size(value) : 1); i++) {
        const json_t *string = many ? json_array_get(value, i) : value;
        if (!json_is_string(string))
            return api_wrong_type(setting->name, "a string or an array of strings", r->error);
        MW_TRY(mw_settings_add_string(r->settings, setting, json_string_value(string),
                                      json_string_length(string), r->error));
    }
    return MW_OK;
}

static mw_status read_token_text(reading *r, const char *name, const char *text, size_t length,
                                 mw_token *id) {
    *id = r->vocab ? mw_vocab_find(r->vocab, text, length) : 0;
    if (*id == MW_NO_TOKEN)
        return mw_fail(r->error, MW_ERROR_ARGUMENT,
                       "%s: '%.60s' is not one token; for a string, use phrase_bias or ban", name,
                       text);
    return MW_OK;
}

static mw_status read_token(reading *r, const char *name, const json_t *value, mw_token *id) {
    if (json_is_string(value))
        return read_token_text(r, name, json_string_value(value), json_string_length(value), id);
    return api_read_id(value, name, id, r->error);
}

/* JSON has no infinity, so `false` and "-inf" ban. */
static mw_status read_bias(reading *r, const char *name, const json_t *value, double *bias) {
    bool bans = json_is_false(value) || api_is_text(value, "-inf");
    if (!bans && !json_is_number(value))
        return api_wrong_type(name, "given numbers, or -inf to ban", r->error);
    *bias = bans ? -INFINITY : json_number_value(value);
    return MW_OK;
}

static mw_status add_bias(reading *r, const char *name, const mw_token *ids, size_t count,
                          const json_t *value) {
    double bias = 0;
    MW_TRY(read_bias(r, name, value, &bias));
    return mw_settings_add_bias(r->settings, ids, count, bias, r->error);
}

static mw_status add_phrase(reading *r, const char *text, size_t length, const json_t *value) {
    double bias = 0;
    MW_TRY(read_bias(r, "phrase_bias", value, &bias));
    return mw_settings_add_phrase_bias(r->settings, text, length, bias, r->error);
}

static mw_status read_phrases(reading *r, json_t *phrases) {
    const char *key;
    json_t *value;
    json_object_foreach (phrases, key, value) {
        MW_TRY(add_phrase(r, key, strlen(key), value));
    }
    bool fits = json_is_object(phrases) || json_is_array(phrases);
    for (size_t i = 0; fits && i < json_array_size(phrases); i++) {
        const json_t *pair = json_array_get(phrases, i), *text = json_array_get(pair, 0);
        fits = json_array_size(pair) == 2 && json_is_string(text);
        if (fits)
            MW_TRY(add_phrase(r, json_string_value(text), json_string_length(text),
                              json_array_get(pair, 1)));
    }
    return fits ? MW_OK
                : api_wrong_type("phrase_bias", "an object of texts and biases, or such pairs",
                                 r->error);
}

static mw_status read_rule(reading *r, const char *name, json_t *value) {
    if (json_is_string(value))
        return mw_settings_set_rule(r->settings, name, json_string_value(value),
                                    json_string_length(value), r->error);
    if (strcmp(name, "json_schema") != 0)
        return api_wrong_type(name, "a string", r->error);
    char *text = mw_dump_json_exactly(json_incref(value));
    MW_ALLOCATED(text, r->error);
    mw_status status = mw_settings_set_rule(r->settings, name, text, strlen(text), r->error);
    free(text);
    return status;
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

/* One token, or an array of ids, into the reading's `ids`. */
static mw_status read_tokens(reading *r, const char *name, const json_t *value) {
    mw_token id;
    r->ids.count = 0;
    if (json_is_array(value))
        return api_read_ids(value, name, &r->ids, r->error);
    MW_TRY(read_token(r, name, value, &id));
    MW_ALLOCATED(MW_PUSH(&r->ids, id), r->error);
    return MW_OK;
}

/* Pairs of a token, or an array of ids, and a bias. */
static mw_status read_bias_pairs(reading *r, const char *name, const json_t *pairs) {
    if (!json_is_array(pairs))
        return api_wrong_type(name, "an array of [token, bias] pairs", r->error);
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i), *target = json_array_get(pair, 0);
        if (json_array_size(pair) != 2)
            return api_wrong_type(name, "an array of [token, bias] pairs", r->error);
        MW_TRY(read_tokens(r, name, target));
        MW_TRY(add_bias(r, name, r->ids.at, r->ids.count, json_array_get(pair, 1)));
    }
    return MW_OK;
}

static mw_status read_token_list(reading *r, const char *name, const json_t *list, bool ends) {
    if (!json_is_array(list))
        return api_wrong_type(name, "an array of tokens", r->error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        mw_token id;
        MW_TRY(read_token(r, name, json_array_get(list, i), &id));
        MW_TRY(ends ? mw_settings_add_end_token(r->settings, id, r->error)
                    : mw_settings_add_bias(r->settings, &id, 1, -INFINITY, r->error));
    }
    return MW_OK;
}

static mw_status read_setting(reading *r, const mw_setting *setting, json_t *value) {
    switch (setting->kind) {
    case MW_SEED:
        return read_seed(r, value);
    case MW_STRINGS:
        return read_strings(r, setting, value);
    case MW_TEXT:
        return read_rule(r, setting->name, value);
    case MW_TEXT_BIASES:
        return read_phrases(r, value);
    case MW_TOKEN_BIASES:
        return json_is_object(value) ? read_bias_map(r, value)
                                     : read_bias_pairs(r, setting->name, value);
    case MW_SEQUENCE_BIASES:
        return read_bias_pairs(r, setting->name, value);
    case MW_SUPPRESSED_TOKENS:
    case MW_TOKENS:
        return read_token_list(r, setting->name, value, setting->kind == MW_TOKENS);
    case MW_FUNCTION:
        return MW_OK;
    default:
        return read_number(r, setting, value);
    }
}

static mw_status read_all(reading *r, const json_t *fields) {
    const mw_setting *setting;
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        if (api_get(fields, setting->name))
            MW_TRY(read_setting(r, setting, api_get(fields, setting->name)));
    return MW_OK;
}

mw_status api_read_settings(const json_t *fields, const mw_vocab *vocab, mw_settings *settings,
                            mw_error *error) {
    reading r = {.vocab = vocab, .settings = settings, .error = error};
    mw_status status = read_all(&r, fields);
    free(r.ids.at);
    return status;
}

bool api_implies_sampling(const json_t *fields) {
    const mw_setting *setting;
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        if (setting->implies_sampling && api_get(fields, setting->name) &&
            !json_is_false(api_get(fields, setting->name)))
            return true;
    return json_number_value(api_get(fields, "n")) > 1;
}
