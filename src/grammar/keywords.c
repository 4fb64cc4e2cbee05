/* What JSON Schema's keywords speak of, and which of them can be enforced. */
#include "grammar/translation.h"

#include "base/limits.h"
#include "text/characters.h"

enum {
    SCHEMA = MW_JSON_OBJECT | MW_JSON_BOOLEAN
};

/* Any other keyword is an annotation, as the standard has it. */
static const struct {
    const char *names;
    unsigned speaks_of, value; /* a value of 0: it is never enforced */
} KEYWORDS[] = {
    {"type", 0, MW_JSON_STRING | MW_JSON_ARRAY},
    {"$ref", MW_JSON_ANY, MW_JSON_STRING},
    {"const", MW_JSON_ANY, MW_JSON_ANY},
    {"enum anyOf oneOf allOf", MW_JSON_ANY, MW_JSON_ARRAY},
    {"minimum maximum exclusiveMinimum exclusiveMaximum", MW_JSON_NUMBER, MW_JSON_NUMBER},
    {"minLength maxLength", MW_JSON_STRING, MW_JSON_NUMBER},
    {"pattern format", MW_JSON_STRING, MW_JSON_STRING},
    {"items", MW_JSON_ARRAY, SCHEMA},
    {"prefixItems", MW_JSON_ARRAY, MW_JSON_ARRAY},
    {"minItems maxItems", MW_JSON_ARRAY, MW_JSON_NUMBER},
    {"properties", MW_JSON_OBJECT, MW_JSON_OBJECT},
    {"required", MW_JSON_OBJECT, MW_JSON_ARRAY},
    {"additionalProperties propertyNames", MW_JSON_OBJECT, SCHEMA},
    {"minProperties maxProperties", MW_JSON_OBJECT, MW_JSON_NUMBER},
    {"not if then else $dynamicRef $recursiveRef extends disallow multipleOf divisibleBy "
     "uniqueItems contains minContains maxContains additionalItems unevaluatedItems "
     "patternProperties unevaluatedProperties dependencies dependentRequired dependentSchemas",
     0, 0}};

static size_t row_of(const mw_json *keyword) {
    size_t row = 0;
    while (row < MW_COUNT(KEYWORDS) && !mw_is_listed(KEYWORDS[row].names, keyword->key.bytes))
        row++;
    return row;
}

static unsigned speaks_of(const mw_json *keyword) {
    size_t row = row_of(keyword);
    return row < MW_COUNT(KEYWORDS) ? KEYWORDS[row].speaks_of : 0;
}

mw_status mw_refuse_keyword(const mw_translation *t, const mw_json *keyword, const char *why) {
    char place[200];
    mw_json_place(keyword, place, sizeof place);
    return mw_fail(t->error, MW_ERROR_UNSUPPORTED, "json_schema: %s %s", place, why);
}

mw_status mw_check_keywords(const mw_translation *t, const mw_json *schema) {
    for (const mw_json *above = schema; above->parent; above = above->parent) {
        const mw_json *id = mw_json_get(above, "$id");
        if (id && id->type == MW_JSON_STRING) /* it would change what references mean */
            return mw_refuse_keyword(t, id, "may stand only at the top");
    }
    for (const mw_json *keyword = schema->first; keyword; keyword = keyword->next) {
        size_t row = row_of(keyword);
        bool is_off = !strcmp(keyword->key.bytes, "uniqueItems") &&
                      mw_json_is(keyword, MW_JSON_BOOLEAN, "false");
        if (row == MW_COUNT(KEYWORDS) || is_off)
            continue;
        if (!KEYWORDS[row].value)
            return mw_refuse_keyword(t, keyword, "cannot be enforced");
        if (!(keyword->type & KEYWORDS[row].value))
            return mw_refuse_keyword(t, keyword, "has a value of the wrong type");
    }
    if (!mw_declared_types(schema))
        return mw_refuse_keyword(t, mw_json_get(schema, "type"), "must name types of JSON");
    return MW_OK;
}

mw_status mw_check_alone(const mw_translation *t, const mw_json *chosen, unsigned types) {
    for (const mw_json *other = chosen->parent->first; other; other = other->next) {
        mw_error why;
        if (other == chosen || !(speaks_of(other) & types))
            continue;
        mw_describe(&why, MW_OK, "cannot be enforced beside %s", chosen->key.bytes);
        return mw_refuse_keyword(t, other, why.message);
    }
    return MW_OK;
}

static unsigned type_named(const mw_json *name) {
    static const struct {
        const char *name;
        unsigned types;
    } names[] = {{"null", MW_JSON_NULL},     {"boolean", MW_JSON_BOOLEAN},
                 {"number", MW_JSON_NUMBER}, {"integer", MW_JSON_INTEGER},
                 {"string", MW_JSON_STRING}, {"array", MW_JSON_ARRAY},
                 {"object", MW_JSON_OBJECT}};
    for (size_t i = 0; i < MW_COUNT(names); i++)
        if (mw_json_is(name, MW_JSON_STRING, names[i].name))
            return names[i].types;
    return 0;
}

unsigned mw_declared_types(const mw_json *schema) {
    const mw_json *type = mw_json_get(schema, "type");
    if (!type)
        return MW_JSON_ANY;
    unsigned types = type_named(type);
    for (const mw_json *name = type->first; name; name = name->next) {
        if (!type_named(name))
            return 0;
        types |= type_named(name);
    }
    return types;
}

unsigned mw_likely_types(const mw_json *schema) {
    unsigned types = 0;
    for (const mw_json *keyword = schema->first; keyword; keyword = keyword->next)
        types |= speaks_of(keyword);
    return types ? types : MW_JSON_ANY;
}

mw_status mw_read_count(const mw_translation *t, const mw_json *schema, const char *name,
                        size_t *count) {
    const mw_json *keyword = mw_json_get(schema, name);
    size_t value = 0, at = 0;
    if (!keyword)
        return MW_OK;
    mw_text text = keyword->text;
    for (; at < text.length && text.bytes[at] >= '0' && text.bytes[at] <= '9'; at++)
        value = MW_MIN(10 * value + (size_t)(text.bytes[at] - '0'), (size_t)MW_MAX_REPEATS + 1);
    if (at < text.length && !mw_same_text(mw_part(text, at, text.length), (mw_text){".0", 2}))
        return mw_refuse_keyword(t, keyword, "must be a whole number");
    if (value > MW_MAX_REPEATS && !strncmp(name, "min", 3))
        return mw_refuse_keyword(t, keyword, "may be at most " MW_TEXT_OF(MW_MAX_REPEATS));
    *count = MW_MIN(value, (size_t)MW_MAX_REPEATS);
    return MW_OK;
}

/* Reads one step of a JSON Pointer in a URI, and returns its length. */
static size_t read_step(const char **pointer, char *step, size_t room) {
    size_t length = 0;
    for (const char *at = *pointer + 1;; length++) {
        if (!*at || *at == '/' || length + 1 == room) {
            *pointer = at;
            step[length] = '\0';
            return length;
        }
        int high = *at == '%' ? mw_hex_digit((unsigned char)at[1]) : -1;
        int low = high >= 0 ? mw_hex_digit((unsigned char)at[2]) : -1;
        bool tilde = *at == '~' && (at[1] == '0' || at[1] == '1');
        step[length] = (char)(low >= 0 ? 16 * high + low : tilde && at[1] == '1' ? '/' : *at);
        at += low >= 0 ? 3 : 1 + tilde;
    }
}

const mw_json *mw_follow_reference(const mw_translation *t, const mw_json *reference) {
    const mw_json *value = t->tree.values;
    if (reference->type != MW_JSON_STRING || *reference->text.bytes != '#')
        return NULL;
    const char *pointer = reference->text.bytes + 1;
    while (value && *pointer == '/') {
        char step[256], *end;
        size_t length = read_step(&pointer, step, sizeof step);
        unsigned long index = strtoul(step, &end, 10);
        if (value->type != MW_JSON_ARRAY)
            value = mw_json_member(value, (mw_text){step, length});
        else
            for (value = length && !*end ? value->first : NULL; value && index; index--)
                value = value->next;
    }
    return *pointer ? NULL : value;
}

bool mw_is_written(const mw_json *schema, const mw_json *property) {
    const mw_json *required = mw_json_get(schema, "required");
    for (const mw_json *each = required ? required->first : NULL; each; each = each->next)
        if (each->type == MW_JSON_STRING && mw_same_text(each->text, property->key))
            return true;
    return mw_json_get(property, "const");
}
