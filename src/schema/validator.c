/* Judges a value by a schema, even while it is being written. Each finding is yes, no, or too soon
 * to say, and they combine as in Kleene's logic. So a "no" comes as early as it is certain. */
#include "schema/document.h"

#include "text/utf8.h"

enum {
    DEEPEST = 400 /* subschemas inside each other */
};

typedef struct {
    mw_schema *s;
    size_t depth;
    bool is_pending;
} validation;

static mw_finding finding(bool holds) {
    return holds ? MW_YES : MW_NO;
}

static mw_finding opposite(mw_finding a) {
    return a == MW_TOO_SOON ? a : finding(a == MW_NO);
}

static mw_finding both(mw_finding a, mw_finding b) {
    return a == MW_YES || b == MW_NO ? b : a;
}

static mw_finding implies(mw_finding a, mw_finding b) {
    return opposite(both(a, opposite(b)));
}

/* Of a count that lies between `sure` and `possible`. */
static mw_finding counts(size_t sure, size_t possible, size_t least, size_t most) {
    if (possible < least || sure > most)
        return MW_NO;
    return sure >= least && possible <= most ? MW_YES : MW_TOO_SOON;
}

/* All members so far may be right, but an open value can get more. */
static mw_finding so_far(const mw_json *value) {
    return value->is_open ? MW_TOO_SOON : MW_YES;
}

static mw_finding check(validation *v, const mw_json *schema, const mw_json *value);

/* ---- Any value ---- */

static mw_finding has_type(const mw_schema *s, unsigned types, const mw_json *value) {
    bool is_integer =
        value->type == MW_JSON_FRACTION && s->draft != 4 && mw_is_whole(mw_decimal_of(value->text));
    return finding(types & (is_integer ? MW_JSON_INTEGER : value->type));
}

static mw_finding is_listed(validation *v, const mw_json *keyword, const mw_json *value) {
    mw_arena_spend(&v->s->arena, keyword->count);
    MW_EACH_LISTED (each, v->s, keyword)
        if (value->is_open ? each->type == value->type : mw_json_equal(each, value))
            return so_far(value);
    return MW_NO;
}

/* Of the list's schemas, from `least` to `most` must hold. */
static mw_finding check_list(validation *v, const mw_json *list, const mw_json *value, size_t least,
                             size_t most) {
    size_t found[3] = {0};
    MW_EACH_MEMBER (schema, list)
        found[check(v, schema, value)]++;
    return counts(found[MW_YES], found[MW_YES] + found[MW_TOO_SOON], least, most);
}

static mw_finding check_condition(validation *v, const mw_json *keyword, const mw_json *value) {
    mw_finding holds = check(v, keyword, value);
    mw_finding then = check(v, mw_keyword_beside(v->s, keyword, "then"), value);
    mw_finding otherwise = check(v, mw_keyword_beside(v->s, keyword, "else"), value);
    if (holds == MW_TOO_SOON)
        return then == otherwise ? then : MW_TOO_SOON;
    return holds == MW_YES ? then : otherwise;
}

static size_t size_of(const mw_json *value) {
    size_t size = value->count;
    for (size_t at = 0; value->type == MW_JSON_STRING && at < value->text.length; at++)
        if (!mw_is_continuation(value->text.bytes[at]))
            size++;
    return size;
}

mw_finding mw_fits_pattern(mw_schema *s, const mw_json *pattern, mw_text text, bool whole) {
    const mw_meaning *meaning = mw_meaning_of(s, pattern);
    if (mw_term_matches(&s->terms, meaning->surely, text, whole) == MW_YES)
        return MW_YES;
    return mw_term_matches(&s->terms, meaning->maybe, text, whole) == MW_NO ? MW_NO : MW_TOO_SOON;
}

/* ---- Arrays ---- */

static mw_finding check_items(validation *v, const mw_json *keyword, const mw_json *array) {
    const mw_meaning *meaning = mw_meaning_of(v->s, keyword);
    bool is_prefix = meaning->keyword == MW_PREFIX_ITEMS;
    const mw_json *prefix = is_prefix ? keyword : meaning->target,
                  *listed = prefix ? prefix->first : NULL;
    mw_finding all = so_far(array);
    MW_EACH_MEMBER (item, array) {
        if (is_prefix)
            all = both(all, check(v, listed, item));
        else if (!listed)
            all = both(all, check(v, keyword, item));
        if (listed)
            listed = listed->next;
    }
    return all;
}

static mw_finding check_contains(validation *v, const mw_json *keyword, const mw_json *array) {
    const mw_meaning *meaning = mw_meaning_of(v->s, keyword);
    size_t found[3] = {0};
    MW_EACH_MEMBER (item, array)
        found[check(v, keyword, item)]++;
    size_t possible = array->is_open ? MW_NO_MOST : found[MW_YES] + found[MW_TOO_SOON];
    return counts(found[MW_YES], possible, meaning->least, meaning->most);
}

/* No two items are equal, or no two keys. */
static mw_finding are_unique(validation *v, const mw_json *value) {
    mw_arena_spend(&v->s->arena, value->count * value->count / 2);
    MW_EACH_MEMBER (member, value)
        for (const mw_json *other = value->first; other != member; other = other->next)
            if (value->type == MW_JSON_OBJECT ? mw_same_text(member->key, other->key)
                                              : !member->is_open && mw_json_equal(member, other))
                return MW_NO;
    return so_far(value);
}

/* ---- Objects ---- */

mw_finding mw_is_other_key(mw_schema *s, const mw_json *keyword, mw_text key) {
    const mw_json *patterns = mw_keyword_beside(s, keyword, "patternProperties");
    const mw_json *listed = mw_keyword_beside(s, keyword, "properties");
    mw_finding is_other = finding(!mw_json_member(listed, key));
    mw_arena_spend(&s->arena, listed ? listed->count : 0);
    for (const mw_json *pattern = patterns ? patterns->first : NULL; pattern;
         pattern = pattern->next)
        is_other = both(is_other, opposite(mw_fits_pattern(s, pattern, key, true)));
    return is_other;
}

static mw_finding check_if(validation *v, mw_finding applies, const mw_json *schema,
                           const mw_json *value) {
    return applies == MW_NO ? MW_YES : implies(applies, check(v, schema, value));
}

static mw_finding check_property(validation *v, const mw_json *keyword, const mw_json *member) {
    mw_finding all = MW_YES;
    mw_arena_spend(&v->s->arena, keyword->count);
    switch (mw_meaning_of(v->s, keyword)->keyword) {
    case MW_PROPERTIES:
        return check(v, mw_json_member(keyword, member->key), member);
    case MW_OTHER_PROPERTIES:
        return check_if(v, mw_is_other_key(v->s, keyword, member->key), keyword, member);
    case MW_PROPERTY_NAMES:
        return check(v, keyword, &(mw_json){.type = MW_JSON_STRING, .text = member->key});
    default:
        MW_EACH_MEMBER (pattern, keyword)
            all = both(all, check_if(v, mw_fits_pattern(v->s, pattern, member->key, true), pattern,
                                     member));
        return all;
    }
}

static mw_finding check_properties(validation *v, const mw_json *keyword, const mw_json *object) {
    mw_finding all = so_far(object);
    MW_EACH_MEMBER (member, object)
        all = both(all, check_property(v, keyword, member));
    return all;
}

static mw_finding has_key(const mw_json *object, mw_text key) {
    return mw_json_member(object, key) ? MW_YES : opposite(so_far(object));
}

static mw_finding has_keys(validation *v, const mw_json *names, const mw_json *object) {
    mw_finding all = MW_YES;
    mw_arena_spend(&v->s->arena, names->count * object->count);
    MW_EACH_MEMBER (name, names)
        all = both(all, has_key(object, name->text));
    return all;
}

static mw_finding check_dependencies(validation *v, const mw_json *keyword, const mw_json *object) {
    mw_finding all = MW_YES;
    MW_EACH_MEMBER (needs, keyword)
        all = both(all, implies(has_key(object, needs->key), needs->type == MW_JSON_ARRAY
                                                                 ? has_keys(v, needs, object)
                                                                 : check(v, needs, object)));
    return all;
}

/* ---- Schemas ---- */

static mw_finding check_keyword(validation *v, const mw_json *keyword, const mw_json *value) {
    const mw_meaning *meaning = mw_meaning_of(v->s, keyword);
    if (meaning->keyword >= MW_MINIMUM && !(meaning->types & value->type))
        return MW_YES;
    switch (meaning->keyword) {
    case MW_TYPE:
        return has_type(v->s, meaning->types, value);
    case MW_CONST:
    case MW_ENUM:
        return is_listed(v, keyword, value);
    case MW_REF:
        return check(v, meaning->target, value);
    case MW_ALL_OF:
        return check_list(v, keyword, value, keyword->count, MW_NO_MOST);
    case MW_ANY_OF:
    case MW_ONE_OF:
        return check_list(v, keyword, value, 1, meaning->keyword == MW_ONE_OF ? 1 : MW_NO_MOST);
    case MW_NEGATION:
        return opposite(check(v, keyword, value));
    case MW_IF:
        return check_condition(v, keyword, value);
    case MW_MINIMUM:
        return finding(
            !mw_bounds_cross(meaning->bound, (mw_bound){mw_decimal_of(value->text), true, false}));
    case MW_MAXIMUM:
        return finding(
            !mw_bounds_cross((mw_bound){mw_decimal_of(value->text), true, false}, meaning->bound));
    case MW_MULTIPLE_OF:
        return finding(mw_is_multiple(mw_decimal_of(value->text), meaning->bound.value));
    case MW_PATTERN:
        return mw_fits_pattern(v->s, keyword, value->text, !value->is_open);
    case MW_MIN_COUNT:
    case MW_MAX_COUNT:
        return counts(size_of(value), value->is_open ? MW_NO_MOST : size_of(value), meaning->least,
                      meaning->most);
    case MW_PREFIX_ITEMS:
    case MW_OTHER_ITEMS:
        return check_items(v, keyword, value);
    case MW_CONTAINS:
        return check_contains(v, keyword, value);
    case MW_UNIQUE_ITEMS:
        return are_unique(v, value);
    case MW_REQUIRED:
        return has_keys(v, keyword, value);
    case MW_DEPENDENCIES:
        return check_dependencies(v, keyword, value);
    case MW_ANNOTATION:
        return MW_YES;
    default:
        return check_properties(v, keyword, value);
    }
}

/* NULL is the schema that any value fits. */
static mw_finding check(validation *v, const mw_json *schema, const mw_json *value) {
    if (!schema || schema->type == MW_JSON_BOOLEAN)
        return finding(!mw_json_is(schema, MW_JSON_BOOLEAN, "false"));
    mw_arena_spend(&v->s->arena, 1 + schema->count);
    v->is_pending |= value->is_open && mw_meaning_of(v->s, schema)->needs_validator;
    if (v->depth == DEEPEST || (!value->type && v->is_pending))
        return MW_TOO_SOON;
    mw_finding all = MW_YES;
    v->depth++;
    for (const mw_json *keyword = schema->first; keyword && all != MW_NO; keyword = keyword->next) {
        mw_keyword kind = mw_meaning_of(v->s, keyword)->keyword;
        bool has_subschemas = kind >= MW_REF && kind <= MW_IF;
        all = both(all, value->type || has_subschemas || !kind ? check_keyword(v, keyword, value)
                                                               : MW_TOO_SOON);
    }
    v->depth--;
    return all;
}

mw_finding mw_validate_value(mw_schema *s, const mw_json *schema, const mw_json *value) {
    return check(&(validation){.s = s}, schema, value);
}

/* A reader keeps only one value of a key that comes twice, so no key may. */
mw_finding mw_validate_tree(mw_schema *s, mw_json_tree tree, bool *is_pending) {
    validation v = {.s = s};
    mw_finding is_valid = check(&v, s->tree.values, tree.values);
    for (const mw_json *value = tree.values; value < tree.values + tree.count; value++)
        if (value->type == MW_JSON_OBJECT && are_unique(&v, value) == MW_NO)
            is_valid = MW_NO;
    *is_pending = v.is_pending;
    return is_valid;
}
