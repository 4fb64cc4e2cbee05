#include "parse.h"

#include <errno.h>
#include <float.h>

#include "schema/json.h"
#include "text/utf8.h"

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

/* ---- A text with such a number goes through the core's reader, which keeps digits ---- */

/* In the text, a number is followed by some other byte, at which strtod stops. */
static json_t *convert_number(const mw_json *number, bool keeps_digits) {
    if (number->type == MW_JSON_INTEGER) {
        errno = 0;
        long long whole = strtoll(number->text.bytes, NULL, 10);
        if (errno != ERANGE)
            return json_integer(whole);
    }
    double real = strtod(number->text.bytes, NULL);
    if (keeps_digits && (number->type == MW_JSON_INTEGER || isinf(real)))
        return mw_verbatim(number->text);
    return json_real(fmax(fmin(real, DBL_MAX), -DBL_MAX));
}

static json_t *convert(const mw_json *value, bool keeps_digits);

static json_t *convert_members(const mw_json *value, bool keeps_digits) {
    json_t *all = value->type == MW_JSON_ARRAY ? json_array() : json_object();
    MW_EACH_MEMBER (member, value) {
        const char *key = member->key.bytes;
        json_t *own = convert(member, keeps_digits || mw_is_listed(NEED_ALL_DIGITS, key));
        int failed = json_is_array(all) ? json_array_append_new(all, own)
                                        : json_object_set_new(all, key, own);
        if (failed || strlen(key) < member->key.length) {
            json_decref(all);
            return NULL;
        }
    }
    return all;
}

static json_t *convert(const mw_json *value, bool keeps_digits) {
    switch (value->type) {
    case MW_JSON_NULL:
        return json_null();
    case MW_JSON_BOOLEAN:
        return json_boolean(mw_json_is(value, MW_JSON_BOOLEAN, "true"));
    case MW_JSON_STRING:
        return json_stringn(value->text.bytes, value->text.length);
    case MW_JSON_ARRAY:
    case MW_JSON_OBJECT:
        return convert_members(value, keeps_digits);
    default:
        return convert_number(value, keeps_digits);
    }
}

typedef struct {
    mw_arena arena;
    mw_text text;
    json_t *parsed;
} conversion;

static void parse_and_convert(void *user) {
    conversion *c = user;
    mw_json_tree tree = mw_json_parse(&c->arena, c->text, true);
    if (tree.values && tree.values->type == MW_JSON_OBJECT)
        c->parsed = convert(tree.values, false);
}

static json_t *load_with_large_numbers(mw_text text) {
    conversion c = {.text = text};
    if (mw_utf8_valid(text.bytes, text.length) == text.length)
        mw_arena_run(&c.arena, parse_and_convert, &c, &(mw_error){0});
    mw_arena_release(&c.arena);
    return c.parsed;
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
        parsed = load_with_large_numbers((mw_text){text + mark, length - mark});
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
