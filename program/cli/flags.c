#include "flags.h"

#include <errno.h>
#include <stdio.h>

#include "spelling.h"

/* Text that is no number stays text, for the field's reader to accept or refuse. */
static json_t *number_or_text(const char *text) {
    char *end;
    errno = 0;
    long long whole = strtoll(text, &end, 10);
    bool digits = *text && !*end;
    if (digits && !errno)
        return json_integer(whole);
    double real = strtod(text, &end);
    return !digits && *text && !*end && isfinite(real) ? json_real(real)
                                                       : json_string_nocheck(text);
}

/* Digits name an id; anything else is a token's text. */
static json_t *token_value(const char *text, size_t length) {
    size_t sign = *text == '-';
    bool id = length > sign && strspn(text + sign, "0123456789") >= length - sign;
    return id ? json_integer(strtoll(text, NULL, 10)) : json_stringn_nocheck(text, length);
}

static json_t *id_list(const char *text, size_t length) {
    static const char separators[] = " ,[]\t\r\n";
    json_t *ids = json_array();
    for (size_t at = strspn(text, separators); at < length; at += strspn(text + at, separators)) {
        size_t size = MW_MIN(strcspn(text + at, separators), length - at);
        json_array_append_new(ids, token_value(text + at, size));
        at += size;
    }
    return ids;
}

static json_t *bias_pair(const flag *f, const char *text) {
    const char *equals = strrchr(text, '=');
    if (!equals)
        return NULL;
    size_t length = (size_t)(equals - text);
    if (f->kind == FLAG_TEXT_BIAS)
        return json_pack("[oo]", json_stringn_nocheck(text, length), number_or_text(equals + 1));
    return json_pack("[oo]",
                     f->kind == FLAG_BIAS ? token_value(text, length) : id_list(text, length),
                     number_or_text(equals + 1));
}

static json_t *flag_value(const flag *f, const char *text) {
    switch (f->kind) {
    case FLAG_ON:
    case FLAG_OFF:
        return json_boolean(f->kind == FLAG_ON);
    case FLAG_NUMBER:
        return number_or_text(text);
    case FLAG_IDS:
        return id_list(text, strlen(text));
    case FLAG_TOKENS:
        return token_value(text, strlen(text));
    case FLAG_TEXT_BIAS:
    case FLAG_BIAS:
    case FLAG_SEQUENCE_BIAS:
        return bias_pair(f, text);
    default:
        return json_string_nocheck(text);
    }
}

static mw_status store(const flag *f, const char *text, json_t *fields, mw_error *error) {
    char field[40];
    snprintf(field, sizeof field, "%s", f->field ? f->field : f->name);
    for (char *dash = field; (dash = strchr(dash, '-'));)
        *dash = '_';
    json_t *value = flag_value(f, text);
    if (!value)
        return mw_fail(error, MW_ERROR_ARGUMENT, "--%s takes %s, got '%s'", f->name, f->argument,
                       text);
    if (f->kind >= FLAG_TEXTS && !json_object_get(fields, field))
        json_object_set_new(fields, field, json_array());
    int failed = f->kind >= FLAG_TEXTS
                     ? json_array_append_new(json_object_get(fields, field), value)
                     : json_object_set_new(fields, field, value);
    MW_ALLOCATED(!failed, error);
    return MW_OK;
}

/* NAME=VALUE, where the value is what the setting's own flag takes; or for a list, also JSON. */
static mw_status store_setting(const char *text, json_t *fields, mw_error *error) {
    char name[40];
    const char *equals = strchr(text, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "="), text);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    flag f;
    size_t i = 0;
    while (flag_at(i, &f) && (f.kinds || strcmp(f.field, name) != 0))
        i++;
    if (!equals || !flag_at(i, &f))
        return mw_fail(
            error, MW_ERROR_ARGUMENT,
            "--set takes a setting's NAME=VALUE, got '%.60s'; see midword complete --help", text);
    const char *value = equals + 1;
    bool is_json_list = f.kind >= FLAG_TEXTS && (*value == '[' || *value == '{');
    json_t *given = is_json_list ? json_loads(value, 0, NULL) : NULL;
    if (!f.argument && !mw_is_listed("true on 1 false off 0", value))
        return api_wrong_type(name, "true or false", error);
    if (!f.argument)
        given = json_boolean(mw_is_listed("true on 1", value));
    if (!given)
        return store(&f, value, fields, error);
    api_set(fields, name, given);
    return MW_OK;
}

/* Sets `attached` if the value is part of the same word, as in --seed=1 or -n3. */
static bool find_flag(const command *chosen, const char *word, flag *f, const char **attached) {
    size_t length = strcspn(word, "=");
    const char *ours = our_name_for((mw_text){word, length});
    bool is_long = ours || word[1] == '-';
    mw_text name = ours ? mw_string_text(ours) : (mw_text){word + 2, MW_MAX(length, 2) - 2};
    if (is_long)
        *attached = word[length] == '=' ? word + length + 1 : NULL;
    else
        *attached = word[2] ? word + 2 : NULL;
    for (size_t i = 0; flag_at(i, f); i++) {
        bool matches = is_long ? mw_same_text(mw_string_text(f->name), name) : f->letter == word[1];
        if (matches && has_flag(chosen, f) && (is_long || f->argument || !*attached))
            return true;
    }
    return false;
}

mw_status parse_flags(const command *chosen, int count, char **words, json_t *fields,
                      json_t *arguments, mw_error *error) {
    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *value;
        if (flags_ended || word[0] != '-' || !word[1] || word[1] == ' ') {
            json_array_append_new(arguments, json_string_nocheck(word));
            continue;
        }
        if (!strcmp(word, "--")) {
            flags_ended = true;
            continue;
        }
        flag found, *f = &found;
        if (!find_flag(chosen, word, f, &value))
            return refuse_flag(chosen, word, error);
        if (f->argument && !value && i + 1 < count)
            value = words[++i];
        if (f->argument ? !value : value != NULL)
            return mw_fail(error, MW_ERROR_ARGUMENT, "--%s takes %s", f->name,
                           f->argument ? f->argument : "no value");
        if (!value)
            value = "";
        MW_TRY(f->kind == FLAG_SETTING ? store_setting(value, fields, error)
                                       : store(f, value, fields, error));
    }
    return MW_OK;
}
