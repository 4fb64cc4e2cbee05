/* oneOf is anyOf where no value can fit two of its schemas. That is shown by their types, by the
 * strings that they list, or by a tag: a property that both require, and that tells them apart. */
#include "grammar/translation.h"

static const mw_json *resolve(const mw_translation *t, const mw_json *schema) {
    for (size_t steps = 0; steps < 8 && mw_json_get(schema, "$ref"); steps++)
        schema = mw_follow_reference(t, mw_json_get(schema, "$ref"));
    return schema;
}

/* The first of the values that a schema lists, or NULL if it lists none. */
static const mw_json *first_listed(const mw_json *schema) {
    const mw_json *list = mw_json_get(schema, "enum");
    return list ? list->first : mw_json_get(schema, "const");
}

static const mw_json *next_listed(const mw_json *value) {
    return value->parent->type == MW_JSON_ARRAY ? value->next : NULL;
}

/* 1 and 1.0 are the same value, so here all numbers have one type. */
static unsigned widened(unsigned types) {
    return types & MW_JSON_NUMBER ? types | MW_JSON_NUMBER : types;
}

static unsigned possible_types(const mw_json *schema) {
    unsigned listed = 0;
    for (const mw_json *value = first_listed(schema); value; value = next_listed(value))
        listed |= value->type;
    return widened(mw_declared_types(schema)) & widened(listed ? listed : MW_JSON_ANY);
}

static bool may_be_equal(const mw_json *a, const mw_json *b) {
    bool plain = a->type & (MW_JSON_STRING | MW_JSON_BOOLEAN | MW_JSON_INTEGER);
    if (a->type == b->type && plain && !mw_json_is(a, MW_JSON_INTEGER, "-0") &&
        !mw_json_is(b, MW_JSON_INTEGER, "-0"))
        return mw_same_text(a->text, b->text);
    return widened(a->type) & b->type;
}

static bool differ_plainly(const mw_json *a, const mw_json *b) {
    if (!(possible_types(a) & possible_types(b)))
        return true;
    for (const mw_json *x = first_listed(a); x; x = next_listed(x))
        for (const mw_json *y = first_listed(b); y; y = next_listed(y))
            if (may_be_equal(x, y))
                return false;
    return first_listed(a) && first_listed(b);
}

bool mw_are_disjoint(const mw_translation *t, const mw_json *a, const mw_json *b) {
    a = resolve(t, a);
    b = resolve(t, b);
    if (differ_plainly(a, b))
        return true;
    const mw_json *properties = mw_json_get(a, "properties");
    if (!properties || (possible_types(a) & possible_types(b)) != MW_JSON_OBJECT)
        return false;
    /* Pydantic leaves a tag with a default out of `required`; but we always write a tag. */
    for (const mw_json *tag = properties->first; tag; tag = tag->next) {
        const mw_json *other = mw_json_member(mw_json_get(b, "properties"), tag->key);
        if (other && mw_is_written(a, tag) && mw_is_written(b, other) &&
            differ_plainly(resolve(t, tag), resolve(t, other)))
            return true;
    }
    return false;
}
