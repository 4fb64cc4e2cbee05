#include "settings/settings.h"

#include <float.h>

#include "base/limits.h"
#include "text/utf8.h"
#include "text/vocab.h"

static const mw_setting *find_number(const char *name) {
    const mw_setting *setting = mw_setting_named(name);
    return setting && mw_is_number(setting) ? setting : NULL;
}

static uint64_t bit_of(const mw_setting *number) {
    return (uint64_t)1 << number->offset / sizeof(double);
}

_Static_assert(offsetof(mw_settings, set) <= 64 * sizeof(double), "each number needs a bit");

void mw_settings_reset(mw_settings *settings, unsigned groups) {
    const mw_setting *setting;
    for (size_t i = 0; (setting = mw_setting_at(i)) && mw_is_number(setting); i++)
        if (setting->group & groups)
            memcpy((char *)settings + setting->offset, &setting->initial, sizeof(double));
}

void mw_settings_init(mw_settings *settings) {
    memset(settings, 0, sizeof *settings);
    mw_settings_reset(settings, ~0U);
}

mw_settings *mw_settings_new(void) {
    mw_settings *settings = malloc(sizeof *settings);
    if (settings)
        mw_settings_init(settings);
    return settings;
}

/* Each array that the settings own. */
/* clang-format off */
#define EACH_ARRAY(DO) \
    DO(stops.bytes) DO(stops.ends) DO(bans.bytes) DO(bans.ends) DO(choices.bytes) \
    DO(choices.ends) DO(phrases.bytes) DO(phrases.ends) DO(phrase_biases) \
    DO(dry_breakers.bytes) DO(dry_breakers.ends) DO(regex) DO(json_schema) DO(grammar) \
    DO(json_part.before) DO(json_part.quote) DO(cache_salt) DO(biases) DO(bias_ids) DO(end_tokens)
/* clang-format on */

void mw_settings_release(mw_settings *settings) {
#define FREE(array) free(settings->array.at);
    EACH_ARRAY(FREE)
#undef FREE
}

void mw_settings_free(mw_settings *settings) {
    if (settings)
        mw_settings_release(settings);
    free(settings);
}

bool mw_settings_copy(mw_settings *to, const mw_settings *from) {
    bool copied = true;
    *to = *from;
#define COPY(array)                                                                                \
    memset(&to->array, 0, sizeof to->array);                                                       \
    copied =                                                                                       \
        copied && (!from->array.at || (MW_RESERVE(&to->array, 1) &&                                \
                                       MW_APPEND(&to->array, from->array.at, from->array.count)));
    EACH_ARRAY(COPY)
#undef COPY
    return copied;
}

mw_status mw_settings_set(mw_settings *settings, const char *name, double value, mw_error *error) {
    const mw_setting *found = find_number(name);
    if (!found)
        return mw_fail(error, MW_ERROR_ARGUMENT, "unknown setting '%s'", name ? name : "");
    if (isinf(found->high) && !(value >= found->low))
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be at least %.10g, got %.10g", name,
                       found->low, value);
    if (!(value >= found->low && value <= found->high))
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be between %.10g and %.10g, got %.10g",
                       name, found->low, found->high, value);
    if (found->kind != MW_REAL && value != floor(value))
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be a whole number, got %.10g", name,
                       value);
    /* Past any real count, and safe to convert to an integer. */
    value = MW_MIN(value, (double)INT32_MAX);
    memcpy((char *)settings + found->offset, &value, sizeof value);
    settings->set |= bit_of(found);
    return MW_OK;
}

mw_status mw_settings_set_word(mw_settings *settings, const char *name, const char *word,
                               mw_error *error) {
    const mw_setting *found = find_number(name);
    if (!found)
        return mw_fail(error, MW_ERROR_ARGUMENT, "unknown setting '%s'", name ? name : "");
    for (const mw_setting_word *known = found->words; word && known->word; known++)
        if (strcmp(known->word, word) == 0)
            return mw_settings_set(settings, name, known->value, error);
    return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be %s, got '%.40s'", name,
                   mw_setting_wants(found).text, word ? word : "");
}

double mw_settings_get(const mw_settings *settings, const char *name) {
    const mw_setting *found = find_number(name);
    double value = NAN;
    if (found)
        memcpy(&value, (const char *)settings + found->offset, sizeof value);
    return value;
}

void mw_settings_set_seed(mw_settings *settings, uint64_t seed) {
    settings->seed = seed;
    settings->seeded = true;
}

void mw_settings_set_hook(mw_settings *settings, mw_hook hook, void *user) {
    settings->hook = hook;
    settings->hook_user = user;
}

void mw_settings_set_noise(mw_settings *settings, mw_noise noise, void *user) {
    settings->noise = noise;
    settings->noise_user = user;
}

mw_status mw_settings_add_string(mw_settings *settings, const mw_setting *setting, const char *text,
                                 size_t length, mw_error *error) {
    mw_strings *strings = (mw_strings *)((char *)settings + setting->offset);
    const char *name = setting->name;
    if (!text || !length)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a %s string must not be empty", name);
    if (length > MW_MAX_STRING_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "a %s string may have at most %d bytes, got %zu",
                       name, MW_MAX_STRING_BYTES, length);
    if (strings->ends.count == MW_MAX_STRINGS)
        return mw_fail(error, MW_ERROR_LIMIT, "there may be at most %d %s strings", MW_MAX_STRINGS,
                       name);
    MW_ALLOCATED(mw_strings_add(strings, (mw_text){text, length}), error);
    return MW_OK;
}

mw_status mw_settings_add_stop(mw_settings *settings, const char *text, size_t length,
                               mw_error *error) {
    return mw_settings_add_string(settings, mw_setting_named("stop"), text, length, error);
}

mw_status mw_settings_add_ban(mw_settings *settings, const char *text, size_t length,
                              mw_error *error) {
    return mw_settings_add_string(settings, mw_setting_named("ban"), text, length, error);
}

mw_status mw_settings_add_choice(mw_settings *settings, const char *text, size_t length,
                                 mw_error *error) {
    return mw_settings_add_string(settings, mw_setting_named("choices"), text, length, error);
}

mw_status mw_settings_add_phrase_bias(mw_settings *settings, const char *text, size_t length,
                                      double bias, mw_error *error) {
    if (!(bias <= MW_MAX_PHRASE_BIAS))
        return mw_fail(error, MW_ERROR_ARGUMENT, "phrase_bias must be between -inf and %d, got %g",
                       MW_MAX_PHRASE_BIAS, bias);
    MW_ALLOCATED(MW_RESERVE(&settings->phrase_biases, settings->phrase_biases.count + 1), error);
    MW_TRY(mw_settings_add_string(settings, mw_setting_named("phrase_bias"), text, length, error));
    settings->phrase_biases.at[settings->phrase_biases.count++] = bias;
    return MW_OK;
}

mw_status mw_settings_add_dry_breaker(mw_settings *settings, const char *text, size_t length,
                                      mw_error *error) {
    return mw_settings_add_string(settings, mw_setting_named("dry_sequence_breakers"), text, length,
                                  error);
}

mw_status mw_settings_set_rule(mw_settings *settings, const char *name, const char *text,
                               size_t length, mw_error *error) {
    const mw_setting *setting = mw_setting_named(name);
    if (!setting || setting->kind != MW_TEXT || !text)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "the text must be a regex, json_schema, grammar or cache_salt");
    if (length > MW_MAX_RULE_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "%s may have at most %d bytes, got %zu", name,
                       MW_MAX_RULE_BYTES, length);
    if (mw_utf8_valid(text, length) != length)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be UTF-8, and is not at byte %zu", name,
                       mw_utf8_valid(text, length));
    mw_bytes *rule = (mw_bytes *)((char *)settings + setting->offset);
    size_t mark = mw_utf8_mark(text, length);
    MW_ALLOCATED(MW_RESERVE(rule, length + 1), error);
    rule->count = length - mark;
    mw_copy(rule->at, text + mark, rule->count);
    return MW_OK;
}

mw_status mw_check_recognizer(mw_recognizer *ours, const mw_recognizer *given, mw_error *error) {
    mw_recognizer copy;
    MW_TRY(mw_read_sized(&copy, sizeof copy, given, "mw_recognizer", error));
    if (!copy.start || !copy.step || !copy.back || !copy.may_end || !copy.release)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "a recognizer needs start, step, back, may_end and release");
    *ours = copy;
    return MW_OK;
}

mw_status mw_settings_set_recognizer(mw_settings *settings, const mw_recognizer *recognizer,
                                     mw_error *error) {
    return mw_check_recognizer(&settings->recognizer, recognizer, error);
}

mw_status mw_settings_add_bias(mw_settings *settings, const mw_token *ids, size_t count,
                               double bias, mw_error *error) {
    if (!ids || !count)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a bias needs at least one token id");
    if (!(bias <= 1e9))
        return mw_fail(error, MW_ERROR_ARGUMENT, "a bias must be between -inf and 1e9, got %g",
                       bias);
    if (count > MW_MAX_BIAS_TOKENS - settings->bias_ids.count)
        return mw_fail(error, MW_ERROR_LIMIT, "biases may name at most %d tokens",
                       MW_MAX_BIAS_TOKENS);
    mw_bias added = {(uint32_t)settings->bias_ids.count, (uint32_t)count,
                     bias < -FLT_MAX ? -INFINITY : bias};
    MW_ALLOCATED(MW_APPEND(&settings->bias_ids, ids, count), error);
    MW_ALLOCATED(MW_PUSH(&settings->biases, added), error);
    return MW_OK;
}

mw_status mw_settings_add_end_token(mw_settings *settings, mw_token id, mw_error *error) {
    if (settings->end_tokens.count == MW_MAX_END_TOKENS)
        return mw_fail(error, MW_ERROR_LIMIT, "there may be at most %d end tokens",
                       MW_MAX_END_TOKENS);
    MW_ALLOCATED(MW_PUSH(&settings->end_tokens, id), error);
    return MW_OK;
}

mw_status mw_settings_check(const mw_settings *settings, size_t vocab_size, mw_error *error) {
    if (mw_rule_count(settings) > 1)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "give only one of choices, regex, json_schema and grammar");
    if (settings->dry_breakers.ends.count > MW_MAX_DRY_BREAKERS)
        return mw_fail(error, MW_ERROR_LIMIT, "there may be at most %d dry_sequence_breakers",
                       MW_MAX_DRY_BREAKERS);
    MW_TRY(mw_check_ids(settings->bias_ids.at, settings->bias_ids.count, vocab_size, "logit_bias",
                        error));
    return mw_check_ids(settings->end_tokens.at, settings->end_tokens.count, vocab_size,
                        "end_tokens", error);
}
