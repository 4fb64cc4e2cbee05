#include "settings/table.h"

#include <stdio.h>

#include "base/limits.h"
#include "settings/values.h"

static const mw_setting SETTINGS[] = {
#define OTHER(name, field, ...)                                                                    \
    {#name, offsetof(mw_settings, field), offsetof(mw_setting_set, name), __VA_ARGS__},
#define NUMBER(name, ...) OTHER(name, name, __VA_ARGS__)
#include "settings/table.inc"
#undef NUMBER
#undef OTHER
};

const mw_setting *mw_setting_at(size_t index) {
    return index < MW_COUNT(SETTINGS) ? &SETTINGS[index] : NULL;
}

const mw_setting *mw_setting_named(const char *name) {
    for (size_t i = 0; name && i < MW_COUNT(SETTINGS); i++)
        if (strcmp(SETTINGS[i].name, name) == 0)
            return &SETTINGS[i];
    return NULL;
}

const char *mw_settings_name(size_t index) {
    const mw_setting *setting = mw_setting_at(index);
    return setting && mw_is_number(setting) ? setting->name : NULL;
}

bool mw_settings_implies_sampling(const char *name) {
    const mw_setting *setting = mw_setting_named(name);
    return setting && setting->implies_sampling;
}

mw_wanted_value mw_setting_wants(const mw_setting *setting) {
    const char *parts[MW_COUNT(setting->words) + 1];
    size_t count = 0;
    if (setting->kind == MW_SWITCH)
        return (mw_wanted_value){"true or false"};
    if (!setting->words[0].word || isinf(setting->high))
        parts[count++] = "a number";
    for (const mw_setting_word *word = setting->words; word->word; word++)
        parts[count++] = word->word;
    mw_wanted_value wanted = {""};
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(wanted.text);
        const char *joint = i + 1 < count ? ", " : " or ";
        snprintf(wanted.text + used, sizeof wanted.text - used, "%s%s", i ? joint : "", parts[i]);
    }
    return wanted;
}

static bool has_bias(const mw_settings *settings, bool of_sequence) {
    for (size_t i = 0; i < settings->biases.count; i++)
        if ((settings->biases.at[i].count > 1) == of_sequence)
            return true;
    return false;
}

static bool has_function(const void *field) {
    void (*function)(void);
    memcpy(&function, field, sizeof function);
    return function;
}

static bool is_given(const mw_settings *settings, const mw_setting *setting) {
    const void *value = (const char *)settings + setting->offset;
    switch (setting->kind) {
    case MW_SEED:
        return settings->seeded;
    case MW_TEXT:
        return ((const mw_bytes *)value)->at;
    case MW_STRINGS:
    case MW_TEXT_BIASES:
        return ((const mw_strings *)value)->ends.count;
    case MW_TOKEN_BIASES:
    case MW_SUPPRESSED_TOKENS:
    case MW_SEQUENCE_BIASES:
        return has_bias(settings, setting->kind == MW_SEQUENCE_BIASES);
    case MW_TOKENS:
        return ((const mw_tokens *)value)->count;
    case MW_FUNCTION:
        return has_function(value);
    default:
        return *(const double *)value != setting->initial;
    }
}

const mw_setting *mw_first_unhonoured(const mw_settings *settings, const mw_setting_set *honours,
                                      unsigned groups) {
    for (const mw_setting *setting = SETTINGS; setting < SETTINGS + MW_COUNT(SETTINGS); setting++)
        if (!(setting->group & groups) && is_given(settings, setting) &&
            !mw_is_among(setting, honours))
            return setting;
    return NULL;
}
