#include "json.h"

#include <stdio.h>

#include "text/utf8.h"

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *api_get(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

bool api_is_text(const json_t *value, const char *text) {
    return json_is_string(value) && !strcmp(json_string_value(value), text);
}

bool api_lists(const json_t *array, const char *text) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (api_is_text(json_array_get(array, i), text))
            return true;
    return false;
}

mw_status api_wrong_type(const char *name, const char *wanted, mw_error *error) {
    return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be %s", name, wanted);
}

mw_status api_get_bool(const json_t *object, const char *name, bool *value, mw_error *error) {
    const json_t *field = api_get(object, name);
    if (field && !json_is_boolean(field))
        return api_wrong_type(name, "true or false", error);
    if (field)
        *value = json_is_true(field);
    return MW_OK;
}

mw_status api_get_whole(const json_t *object, const char *name, double low, double high,
                        int64_t *value, mw_error *error) {
    const json_t *field = api_get(object, name);
    double number = json_number_value(field);
    if (!field)
        return MW_OK;
    if (!json_is_number(field) || number != floor(number))
        return api_wrong_type(name, "a whole number", error);
    if (number < low || number > high)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be between %.0f and %.0f, got %.15g",
                       name, low, high, number);
    *value = (int64_t)number;
    return MW_OK;
}

mw_status api_get_text(const json_t *object, const char *name, mw_text *value, mw_error *error) {
    const json_t *field = api_get(object, name);
    if (field && !json_is_string(field))
        return api_wrong_type(name, "a string", error);
    if (field)
        *value = (mw_text){json_string_value(field), json_string_length(field)};
    return MW_OK;
}

mw_status api_get_texts(const json_t *object, const char *name, api_texts *texts, mw_error *error) {
    texts->held = json_incref(api_get(object, name));
    if (texts->held && !json_is_array(texts->held))
        return api_wrong_type(name, "an array of strings", error);
    for (size_t i = 0; i < json_array_size(texts->held); i++) {
        const json_t *each = json_array_get(texts->held, i);
        if (!json_is_string(each))
            return api_wrong_type(name, "an array of strings", error);
        MW_ALLOCATED(
            MW_PUSH(&texts->all, ((mw_text){json_string_value(each), json_string_length(each)})),
            error);
    }
    return MW_OK;
}

void api_texts_release(api_texts *texts) {
    json_decref(texts->held);
    free(texts->all.at);
}

static mw_status decode_base64(mw_text text, const char *name, mw_bytes *bytes, mw_error *error) {
    uint32_t bits = 0, count = 0;
    while (text.length && text.bytes[text.length - 1] == '=')
        text.length--;
    MW_ALLOCATED(MW_RESERVE(bytes, bytes->count + text.length), error);
    for (size_t i = 0; i < text.length; i++) {
        const char *digit = memchr(BASE64, text.bytes[i], sizeof BASE64 - 1);
        if (!digit || text.length % 4 == 1)
            return api_wrong_type(name, "base64", error);
        bits = bits << 6 | (uint32_t)(digit - BASE64);
        count += 6;
        if (count >= 8) {
            count -= 8;
            bytes->at[bytes->count++] = (char)(bits >> count);
        }
    }
    return MW_OK;
}

mw_status api_get_bytes(const json_t *object, const char *name, mw_bytes *bytes, bool *present,
                        mw_error *error) {
    char encoded_name[64];
    snprintf(encoded_name, sizeof encoded_name, "%s_base64", name);
    mw_text text = {0};
    MW_TRY(api_get_text(object, encoded_name, &text, error));
    *present = text.bytes || api_get(object, name);
    if (text.bytes)
        return decode_base64(text, encoded_name, bytes, error);
    MW_TRY(api_get_text(object, name, &text, error));
    MW_ALLOCATED(!text.bytes || MW_APPEND(bytes, text.bytes, text.length), error);
    return MW_OK;
}

static mw_status append_line(const json_t *value, const char *name, mw_bytes *lines,
                             mw_error *error) {
    const char *line = json_string_value(value);
    if (!line)
        return api_wrong_type(name, "a string or an array of strings", error);
    MW_ALLOCATED(MW_APPEND(lines, line, strlen(line)) && MW_PUSH(lines, '\n'), error);
    return MW_OK;
}

mw_status api_get_lines(const json_t *object, const char *name, mw_bytes *lines, mw_error *error) {
    const json_t *field = api_get(object, name);
    if (field && !json_is_array(field))
        MW_TRY(append_line(field, name, lines, error));
    for (size_t i = 0; i < json_array_size(field); i++)
        MW_TRY(append_line(json_array_get(field, i), name, lines, error));
    MW_ALLOCATED(MW_RESERVE(lines, lines->count + 1), error);
    lines->at[lines->count] = '\0';
    return MW_OK;
}

mw_status api_read_id(const json_t *value, const char *name, mw_token *id, mw_error *error) {
    double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number))
        return api_wrong_type(name, "made of token ids", error);
    if (fabs(number) > INT32_MAX)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s: token id %.15g is outside the vocabulary",
                       name, number);
    *id = (mw_token)number;
    return MW_OK;
}

mw_status api_read_ids(const json_t *array, const char *name, mw_tokens *ids, mw_error *error) {
    if (array && !json_is_array(array))
        return api_wrong_type(name, "an array of token ids", error);
    MW_ALLOCATED(MW_RESERVE(ids, ids->count + json_array_size(array)), error);
    for (size_t i = 0; i < json_array_size(array); i++)
        MW_TRY(api_read_id(json_array_get(array, i), name, &ids->at[ids->count++], error));
    return MW_OK;
}

json_t *api_string(const char *bytes, size_t length) {
    if (mw_utf8_valid(bytes, length) == length)
        return json_stringn_nocheck(length ? bytes : "", length);
    mw_bytes mended = {0};
    bool stored = true;
    for (size_t at = 0, valid; at < length && stored; at += valid + 1) {
        valid = mw_utf8_valid(bytes + at, length - at);
        stored = MW_APPEND(&mended, bytes + at, valid) &&
                 (at + valid == length || MW_APPEND(&mended, "\xEF\xBF\xBD", 3));
    }
    json_t *string = stored ? json_stringn_nocheck(mended.at, mended.count) : NULL;
    free(mended.at);
    return string;
}

/* Each three bytes become four digits, and `=` stands for a byte that is missing. */
static json_t *encode_base64(const unsigned char *bytes, size_t length) {
    char *text = malloc((length + 2) / 3 * 4 + 1);
    size_t size = 0;
    if (!text)
        return NULL;
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MW_MIN(length - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text[size++] = (char)(i <= count ? BASE64[bits >> (18 - 6 * i) & 63] : '=');
    }
    json_t *string = json_stringn_nocheck(text, size);
    free(text);
    return string;
}

void api_set_bytes(json_t *object, const char *name, const char *bytes, size_t length) {
    char encoded_name[64];
    snprintf(encoded_name, sizeof encoded_name, "%s_base64", name);
    json_object_set_new(object, name, api_string(bytes, length));
    if (mw_utf8_valid(bytes, length) < length)
        json_object_set_new(object, encoded_name,
                            encode_base64((const unsigned char *)bytes, length));
}

json_t *api_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *api_ids(const mw_token *ids, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(ids[i]));
    return array;
}

json_t *api_byte_values(const char *bytes, size_t length) {
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(array, json_integer((unsigned char)bytes[i]));
    return array;
}
