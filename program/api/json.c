#include "json.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>

#include "text/utf8.h"

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Starts a packed part. It is never part of UTF-8, so no text of a request or an answer does. */
#define PACKED '\xFF'

enum {
    MAX_DEPTH = 32,
    MAX_VALUES = 1 << 20
};

static const char NEED_ALL_DIGITS[] = "seed json_schema schema parameters json guided_json";

/* Jansson would build hundreds of bytes for each `{},` of a hostile text before we saw it. */
static mw_status check_shape(const char *text, size_t length, mw_error *error) {
    size_t depth = 0, values = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (quoted && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted && (text[i] == '[' || text[i] == '{') && ++depth > MAX_DEPTH)
            return mw_fail(error, MW_ERROR_LIMIT, "JSON may nest at most %d deep", MAX_DEPTH);
        else if (!quoted && (text[i] == ']' || text[i] == '}') && depth)
            depth--;
        else if (!quoted && text[i] == ',' && ++values > MAX_VALUES)
            return mw_fail(error, MW_ERROR_LIMIT, "JSON may hold at most %d values", MAX_VALUES);
    }
    return MW_OK;
}

static size_t number_length(mw_text text) {
    size_t length = 0;
    while (length < text.length && text.bytes[length] &&
           strchr("+-.0123456789eE", text.bytes[length]))
        length++;
    return length;
}

static bool is_large_integer(mw_text number) {
    char digits[24] = "";
    for (size_t i = number.bytes[0] == '-'; i < number.length; i++)
        if (number.bytes[i] < '0' || number.bytes[i] > '9')
            return false;
    memcpy(digits, number.bytes, MW_MIN(number.length, sizeof digits - 1));
    errno = 0;
    return strtoll(digits, NULL, 10) && errno == ERANGE;
}

/* Turns each whole number that Jansson cannot hold into a string: the mark, and then its digits. */
static bool quote_large_integers(mw_text text, const char *mark, mw_bytes *out) {
    bool stored = true, quoted = false;
    for (size_t at = 0, length; stored && at < text.length; at += length) {
        mw_text rest = {text.bytes + at, text.length - at};
        size_t number = quoted ? 0 : number_length(rest);
        bool is_large = number && is_large_integer((mw_text){rest.bytes, number});
        length = number ? number : MW_MIN(1U + (*rest.bytes == '\\'), rest.length);
        quoted ^= *rest.bytes == '"';
        stored = (!is_large || (MW_PUSH(out, '"') && MW_APPEND(out, mark, strlen(mark)))) &&
                 MW_APPEND(out, rest.bytes, length) && (!is_large || MW_PUSH(out, '"'));
    }
    return stored;
}

/* Takes the value, and gives what replaces it. */
static json_t *unquote(json_t *value, const char *mark, bool keeps_digits) {
    const char *name, *text = json_string_value(value);
    json_t *part;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i,
                           unquote(json_incref(json_array_get(value, i)), mark, keeps_digits));
    json_object_foreach (value, name, part) {
        bool needs_digits = keeps_digits || mw_is_listed(NEED_ALL_DIGITS, name);
        json_object_set_new(value, name, unquote(json_incref(part), mark, needs_digits));
    }
    if (!text || strncmp(text, mark, strlen(mark)) != 0)
        return value;
    part = keeps_digits
               ? api_digits(text + strlen(mark))
               : json_real(fmax(fmin(strtod(text + strlen(mark), NULL), DBL_MAX), -DBL_MAX));
    json_decref(value);
    return part;
}

static json_t *load_with_large_integers(mw_text text, json_error_t *cause) {
    char mark[24]; /* random, so that no string of the request starts with it */
    snprintf(mark, sizeof mark, "%llx#", (unsigned long long)mw_random_seed());
    mw_bytes quoted = {0};
    json_t *parsed = quote_large_integers(text, mark, &quoted)
                         ? json_loadb(quoted.at, quoted.count, JSON_ALLOW_NUL, cause)
                         : NULL;
    free(quoted.at);
    return unquote(parsed, mark, false);
}

mw_status api_parse(const char *text, size_t length, json_t **object, mw_error *error) {
    *object = NULL;
    if (length >= 2 &&
        (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2) || !text[0] || !text[1]))
        return mw_fail(error, MW_ERROR_ARGUMENT, "this looks like UTF-16; save it as UTF-8");
    size_t mark = mw_utf8_mark(text, length);
    MW_TRY(check_shape(text, length, error));
    json_error_t cause;
    json_t *parsed =
        json_loadb(text + mark, length - mark, JSON_ALLOW_NUL | JSON_DECODE_ANY, &cause);
    if (!parsed && json_error_code(&cause) == json_error_numeric_overflow)
        parsed = load_with_large_integers((mw_text){text + mark, length - mark}, &cause);
    if (!parsed)
        return mw_fail(error, MW_ERROR_ARGUMENT, "not valid UTF-8 JSON at column %d: %s",
                       cause.column, cause.text);
    if (!json_is_object(parsed)) {
        json_decref(parsed);
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "expected a JSON object, such as {\"prompt\": \"text\"}");
    }
    *object = parsed;
    return MW_OK;
}

json_t *api_get(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

mw_status api_wrong_type(const char *name, const char *wanted, mw_error *error) {
    return mw_fail(error, MW_ERROR_ARGUMENT, "%s must be %s", name, wanted);
}

mw_status api_get_bool(const json_t *object, const char *name, bool *value, mw_error *error) {
    const json_t *field = api_get(object, name);
    if (field && !json_is_boolean(field))
        return api_wrong_type(name, "true or false", error);
    *value = field ? json_is_true(field) : *value;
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
        if ((count += 6) >= 8)
            bytes->at[bytes->count++] = (char)(bits >> (count -= 8));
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

mw_status api_get_lines(const json_t *object, const char *name, mw_bytes *lines, mw_error *error) {
    const json_t *field = api_get(object, name);
    for (size_t i = 0; i < (json_is_array(field) ? json_array_size(field) : field != NULL); i++) {
        const char *line =
            json_string_value(json_is_array(field) ? json_array_get(field, i) : field);
        if (!line)
            return api_wrong_type(name, "a string or an array of strings", error);
        MW_ALLOCATED(MW_APPEND(lines, line, strlen(line)) && MW_PUSH(lines, '\n'), error);
    }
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

static json_t *encode_base64(const unsigned char *bytes, size_t length) {
    size_t size = (length + 2) / 3 * 4;
    char *text = malloc(size + 1);
    for (size_t i = 0; text && i < size; i++) {
        size_t first = i * 6 / 8;
        unsigned pair =
            first < length ? bytes[first] << 8 | (first + 1 < length ? bytes[first + 1] : 0) : 0;
        text[i] = (char)(first < length ? BASE64[pair >> (10 - i * 6 % 8) & 63] : '=');
    }
    json_t *string = text ? json_stringn_nocheck(text, size) : NULL;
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

/* ---- Writing ---- */

json_t *api_digits(const char *digits) {
    mw_bytes text = {0};
    bool stored = MW_PUSH(&text, PACKED) && MW_APPEND(&text, digits, strlen(digits));
    json_t *packed = stored ? json_stringn_nocheck(text.at, text.count) : NULL;
    free(text.at);
    return packed;
}

const char *api_get_digits(const json_t *value) {
    const char *text = json_string_value(value);
    return text ? text + (*text == PACKED) : NULL;
}

static int append_text(const char *text, size_t size, void *out) {
    return MW_APPEND((mw_bytes *)out, text, size) ? 0 : -1;
}

typedef struct {
    mw_bytes text;
    bool is_exact; /* reals read back as they are, where 15 digits would not */
} writer;

/* The fewest that lose nothing: with 17, 0.1 would be a minimum that 0.1 is under. */
static int digits_for(double real) {
    char text[32];
    for (int digits = 15; digits < 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            return digits;
    }
    return 17;
}

static bool write_leaf(const json_t *value, writer *w) {
    int digits = w->is_exact && json_is_real(value) ? digits_for(json_real_value(value)) : 15;
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);
    const char *text = json_string_value(value);
    if (text && text[0] == PACKED)
        return MW_APPEND(&w->text, text + 1, json_string_length(value) - 1);
    return json_dump_callback(value, append_text, &w->text, flags) == 0;
}

static bool write_value(json_t *value, writer *w);

static bool write_array(const json_t *array, writer *w) {
    bool written = MW_PUSH(&w->text, '[');
    for (size_t i = 0; written && i < json_array_size(array); i++)
        written = (i == 0 || MW_PUSH(&w->text, ',')) && write_value(json_array_get(array, i), w);
    return written && MW_PUSH(&w->text, ']');
}

static bool write_object(json_t *object, writer *w) {
    bool written = MW_PUSH(&w->text, '{');
    size_t start = w->text.count;
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        json_t *key = json_string_nocheck(name);
        written = written && (w->text.count == start || MW_PUSH(&w->text, ',')) &&
                  write_leaf(key, w) && MW_PUSH(&w->text, ':') && write_value(value, w);
        json_decref(key);
    }
    return written && MW_PUSH(&w->text, '}');
}

static bool write_value(json_t *value, writer *w) {
    if (json_is_array(value))
        return write_array(value, w);
    return json_is_object(value) ? write_object(value, w) : write_leaf(value, w);
}

json_t *api_pack(json_t *value) {
    writer w = {0};
    bool written = MW_PUSH(&w.text, PACKED) && write_value(value, &w);
    json_t *packed = written ? json_stringn_nocheck(w.text.at, w.text.count) : NULL;
    json_decref(value);
    free(w.text.at);
    return packed;
}

static char *dump(json_t *value, writer w) {
    if (!write_value(value, &w) || !MW_PUSH(&w.text, '\0')) {
        free(w.text.at);
        w.text.at = NULL;
    }
    json_decref(value);
    return w.text.at;
}

char *api_dump(json_t *value) {
    return dump(value, (writer){0});
}

char *api_dump_exactly(json_t *value) {
    return dump(value, (writer){.is_exact = true});
}
