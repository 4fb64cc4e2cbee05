/* Reads each keyword by the rules of the schema's draft, and refuses what cannot be enforced. */
#include "schema/document.h"

#include "base/limits.h"
#include "grammar/regex.h"
#include "schema/formats.h"

enum {
    SCHEMA = MW_JSON_OBJECT | MW_JSON_BOOLEAN,
    NUMBER = MW_JSON_NUMBER,
    STRING = MW_JSON_STRING,
    ARRAY = MW_JSON_ARRAY,
    OBJECT = MW_JSON_OBJECT
};

/* Any other keyword is an annotation, as the standard has it. Those without a meaning here are read
 * by the one beside them. */
static const struct keyword_row {
    const char *names;
    mw_keyword keyword;
    unsigned speaks_of, takes;
    int first_draft, last_draft;
} KEYWORDS[] = {{"type", MW_TYPE, 0, STRING | ARRAY, 4, 2020},
                {"const", MW_CONST, 0, MW_JSON_ANY, 6, 2020},
                {"enum", MW_ENUM, 0, ARRAY, 4, 2020},
                {"$ref", MW_REF, 0, STRING, 4, 2020},
                {"allOf", MW_ALL_OF, 0, ARRAY, 4, 2020},
                {"anyOf", MW_ANY_OF, 0, ARRAY, 4, 2020},
                {"oneOf", MW_ONE_OF, 0, ARRAY, 4, 2020},
                {"not", MW_NEGATION, 0, SCHEMA, 4, 2020},
                {"if", MW_IF, 0, SCHEMA, 7, 2020},
                {"then else", MW_ANNOTATION, 0, SCHEMA, 7, 2020},
                {"minimum", MW_MINIMUM, NUMBER, NUMBER, 4, 2020},
                {"maximum", MW_MAXIMUM, NUMBER, NUMBER, 4, 2020},
                {"exclusiveMinimum", MW_MINIMUM, NUMBER, NUMBER, 6, 2020},
                {"exclusiveMaximum", MW_MAXIMUM, NUMBER, NUMBER, 6, 2020},
                {"exclusiveMinimum exclusiveMaximum", MW_ANNOTATION, 0, MW_JSON_BOOLEAN, 4, 4},
                {"multipleOf", MW_MULTIPLE_OF, NUMBER, NUMBER, 4, 2020},
                {"pattern format", MW_PATTERN, STRING, STRING, 4, 2020},
                {"minLength", MW_MIN_COUNT, STRING, NUMBER, 4, 2020},
                {"maxLength", MW_MAX_COUNT, STRING, NUMBER, 4, 2020},
                {"minItems", MW_MIN_COUNT, ARRAY, NUMBER, 4, 2020},
                {"maxItems", MW_MAX_COUNT, ARRAY, NUMBER, 4, 2020},
                {"minProperties", MW_MIN_COUNT, OBJECT, NUMBER, 4, 2020},
                {"maxProperties", MW_MAX_COUNT, OBJECT, NUMBER, 4, 2020},
                {"prefixItems", MW_PREFIX_ITEMS, ARRAY, ARRAY, 2020, 2020},
                {"items", MW_OTHER_ITEMS, ARRAY, SCHEMA, 4, 2020},
                {"items", MW_PREFIX_ITEMS, ARRAY, ARRAY, 4, 2019},
                {"additionalItems", MW_OTHER_ITEMS, ARRAY, SCHEMA, 4, 2019},
                {"contains", MW_CONTAINS, ARRAY, SCHEMA, 6, 2020},
                {"minContains maxContains", MW_ANNOTATION, 0, NUMBER, 2019, 2020},
                {"uniqueItems", MW_UNIQUE_ITEMS, ARRAY, MW_JSON_BOOLEAN, 4, 2020},
                {"properties", MW_PROPERTIES, OBJECT, OBJECT, 4, 2020},
                {"patternProperties", MW_PATTERN_PROPERTIES, OBJECT, OBJECT, 4, 2020},
                {"additionalProperties", MW_OTHER_PROPERTIES, OBJECT, SCHEMA, 4, 2020},
                {"propertyNames", MW_PROPERTY_NAMES, OBJECT, SCHEMA, 6, 2020},
                {"required", MW_REQUIRED, OBJECT, ARRAY, 4, 2020},
                {"dependencies", MW_DEPENDENCIES, OBJECT, OBJECT, 4, 7},
                {"dependentRequired dependentSchemas", MW_DEPENDENCIES, OBJECT, OBJECT, 2019, 2020},
                {"unevaluatedItems unevaluatedProperties $recursiveRef $dynamicRef",
                 MW_NOT_ENFORCED, 0, MW_JSON_ANY, 2019, 2020},
                {"extends disallow divisibleBy", MW_NOT_ENFORCED, 0, MW_JSON_ANY, 3, 3}};

typedef struct {
    mw_schema *s;
    MW_ARRAY(const mw_json *) waiting;
} reading;

static const char *pointer_of(mw_schema *s, const mw_json *value) {
    char pointer[200];
    mw_json_pointer(value, pointer, sizeof pointer);
    return mw_arena_format(&s->arena, "json_schema: %s", pointer);
}

void mw_refuse_keyword(mw_schema *s, const mw_json *keyword, const char *why) {
    mw_arena_fail(&s->arena, MW_ERROR_UNSUPPORTED, "%s %s", pointer_of(s, keyword), why);
}

/* The row that takes its value, or else any with its name, or NULL. */
static const struct keyword_row *row_of(const mw_schema *s, const mw_json *keyword) {
    const struct keyword_row *found = NULL;
    for (const struct keyword_row *row = KEYWORDS; row < KEYWORDS + MW_COUNT(KEYWORDS); row++)
        if ((!s->draft || (s->draft >= row->first_draft && s->draft <= row->last_draft)) &&
            mw_is_listed(row->names, keyword->key.bytes) && (!found || keyword->type & row->takes))
            found = row;
    return found;
}

const mw_json *mw_keyword_beside(const mw_schema *s, const mw_json *keyword, const char *name) {
    const mw_json *found = mw_json_get(keyword->parent, name);
    const struct keyword_row *row = found ? row_of(s, found) : NULL;
    return row && found->type & row->takes ? found : NULL;
}

static void reach(reading *r, const mw_json *schema) {
    if (!schema || mw_meaning_of(r->s, schema)->is_read)
        return;
    if (!(schema->type & SCHEMA))
        mw_refuse_keyword(r->s, schema, "is not a schema");
    mw_meaning_of(r->s, schema)->is_read = true;
    MW_ARENA_PUSH(&r->s->arena, &r->waiting, schema);
}

/* ---- Keywords without subschemas ---- */

static unsigned read_types(mw_schema *s, const mw_json *keyword) {
    static const struct {
        const char *name;
        unsigned types;
    } names[] = {{"null", MW_JSON_NULL}, {"boolean", MW_JSON_BOOLEAN}, {"integer", MW_JSON_INTEGER},
                 {"number", NUMBER},     {"string", STRING},           {"array", ARRAY},
                 {"object", OBJECT}};
    unsigned types = 0;
    for (size_t i = 0; i < MW_COUNT(names); i++)
        if (mw_json_is(keyword, MW_JSON_STRING, names[i].name))
            types |= names[i].types;
    MW_EACH_MEMBER (name, keyword)
        types |= read_types(s, name);
    if (!types)
        mw_refuse_keyword(s, keyword, "must name types of JSON");
    return types;
}

static size_t read_count(mw_schema *s, const mw_json *keyword, size_t otherwise) {
    if (!keyword)
        return otherwise;
    mw_decimal count = mw_decimal_of(keyword->text);
    if (count.negative || !mw_is_whole(count))
        mw_refuse_keyword(s, keyword, "must be a whole number");
    size_t value =
        count.exponent > 9 ? INT32_MAX : (size_t)mw_leading_digits(count, count.exponent + 1);
    if (value > MW_MAX_REPEATS && !strncmp(keyword->key.bytes, "min", 3))
        mw_refuse_keyword(s, keyword, "may be at most " MW_TEXT_OF(MW_MAX_REPEATS));
    return value;
}

static mw_bound read_bound(mw_schema *s, const mw_json *keyword, mw_keyword kind) {
    const mw_json *flag =
        mw_keyword_beside(s, keyword, kind == MW_MINIMUM ? "exclusiveMinimum" : "exclusiveMaximum");
    mw_bound bound = {mw_decimal_of(keyword->text), true,
                      flag == keyword || mw_json_is(flag, MW_JSON_BOOLEAN, "true")};
    if (kind == MW_MULTIPLE_OF &&
        (bound.value.negative || !bound.value.count || bound.value.count > 18))
        mw_refuse_keyword(s, keyword, "must be over 0, and have at most 18 digits");
    return bound;
}

static void read_pattern(mw_schema *s, const mw_json *value, mw_text regex) {
    mw_meaning *meaning = mw_meaning_of(s, value);
    meaning->surely = mw_read_regex(&s->terms, regex, MW_ANYWHERE, pointer_of(s, value));
    meaning->maybe = mw_read_regex(&s->terms, regex, MW_ANYWHERE | MW_WIDELY, "");
}

static void read_format(mw_schema *s, const mw_json *keyword) {
    mw_meaning *meaning = mw_meaning_of(s, keyword);
    const char *regex = mw_format_regex(keyword->text.bytes);
    if (regex && !*regex)
        mw_refuse_keyword(s, keyword, "names a format that cannot be enforced");
    if (regex)
        meaning->surely = meaning->maybe =
            mw_read_regex(&s->terms, (mw_text){regex, strlen(regex)}, 0, "");
    else
        meaning->keyword = MW_ANNOTATION;
    s->has_unknown_format |= !regex;
}

static void read_names(mw_schema *s, const mw_json *names) {
    MW_EACH_MEMBER (name, names)
        if (name->type != MW_JSON_STRING)
            mw_refuse_keyword(s, name, "must be a string");
}

/* ---- Any keyword ---- */

/* `additionalItems` means nothing without a list of `items`. */
static void read_other_items(reading *r, const mw_json *keyword, mw_meaning *meaning) {
    bool is_additional = !strcmp(keyword->key.bytes, "additionalItems");
    meaning->target = mw_keyword_beside(r->s, keyword, is_additional ? "items" : "prefixItems");
    if (is_additional && (!meaning->target || meaning->target->type != MW_JSON_ARRAY))
        meaning->keyword = MW_ANNOTATION;
    else
        reach(r, keyword);
}

static void read_members(reading *r, const mw_json *keyword, mw_keyword kind) {
    if ((kind == MW_ALL_OF || kind == MW_ANY_OF || kind == MW_ONE_OF) && !keyword->first)
        mw_refuse_keyword(r->s, keyword, "must not be empty");
    MW_EACH_MEMBER (member, keyword) {
        if (kind == MW_PATTERN_PROPERTIES)
            read_pattern(r->s, member, member->key);
        if (kind == MW_DEPENDENCIES && member->type == MW_JSON_ARRAY)
            read_names(r->s, member);
        else
            reach(r, member);
    }
}

static void read_reference(reading *r, const mw_json *keyword, mw_meaning *meaning) {
    meaning->target = mw_follow_reference(r->s, keyword);
    if (!meaning->target)
        mw_refuse_keyword(r->s, keyword, "must point into this schema, as #/$defs/NAME does");
    reach(r, meaning->target);
}

static void read_keyword(reading *r, const mw_json *keyword, mw_meaning *meaning) {
    mw_schema *s = r->s;
    switch (meaning->keyword) {
    case MW_TYPE:
        meaning->types = read_types(s, keyword);
        break;
    case MW_REF:
        read_reference(r, keyword, meaning);
        break;
    case MW_MINIMUM:
    case MW_MAXIMUM:
    case MW_MULTIPLE_OF:
        meaning->bound = read_bound(s, keyword, meaning->keyword);
        break;
    case MW_PATTERN:
        if (!strcmp(keyword->key.bytes, "format"))
            read_format(s, keyword);
        else
            read_pattern(s, keyword, keyword->text);
        break;
    case MW_MIN_COUNT:
    case MW_MAX_COUNT:
        meaning->least = read_count(s, meaning->keyword == MW_MIN_COUNT ? keyword : NULL, 0);
        meaning->most =
            read_count(s, meaning->keyword == MW_MAX_COUNT ? keyword : NULL, MW_NO_MOST);
        break;
    case MW_CONTAINS:
        meaning->least = read_count(s, mw_keyword_beside(s, keyword, "minContains"), 1);
        meaning->most = read_count(s, mw_keyword_beside(s, keyword, "maxContains"), MW_NO_MOST);
        reach(r, keyword);
        break;
    case MW_IF:
        reach(r, mw_keyword_beside(s, keyword, "then"));
        reach(r, mw_keyword_beside(s, keyword, "else"));
        /* fall through */
    case MW_NEGATION:
    case MW_OTHER_PROPERTIES:
    case MW_PROPERTY_NAMES:
        reach(r, keyword);
        break;
    case MW_OTHER_ITEMS:
        read_other_items(r, keyword, meaning);
        break;
    case MW_UNIQUE_ITEMS:
        if (mw_json_is(keyword, MW_JSON_BOOLEAN, "false"))
            meaning->keyword = MW_ANNOTATION;
        break;
    case MW_REQUIRED:
        read_names(s, keyword);
        break;
    case MW_NOT_ENFORCED:
        mw_refuse_keyword(s, keyword, "cannot be enforced");
    case MW_ANNOTATION:
    case MW_CONST:
    case MW_ENUM:
        break;
    default:
        read_members(r, keyword, meaning->keyword);
    }
}

/* Up to draft 7, a reference hides whatever stands beside it. Of two equal keys, the later counts.
 */
static void read_keywords(reading *r, const mw_json *schema) {
    mw_schema *s = r->s;
    const mw_json *alone = s->draft && s->draft <= 7 ? mw_json_get(schema, "$ref") : NULL;
    mw_arena_spend(&s->arena, 32 * schema->count);
    MW_EACH_MEMBER (keyword, schema) {
        const struct keyword_row *row = alone && keyword != alone ? NULL : row_of(s, keyword);
        mw_meaning *meaning = mw_meaning_of(s, keyword);
        mw_arena_spend(&s->arena, row ? schema->count : 0);
        if (!row || mw_json_member(schema, keyword->key) != keyword)
            continue;
        if (!(keyword->type & row->takes))
            mw_refuse_keyword(s, keyword, "has a value of the wrong type");
        meaning->keyword = row->keyword;
        meaning->types = row->speaks_of;
        read_keyword(r, keyword, meaning);
    }
}

static int draft_of(mw_schema *s) {
    static const struct {
        const char *name;
        int draft;
    } drafts[] = {{"draft-03", 3}, {"draft-04", 4},         {"draft-06", 6},
                  {"draft-07", 7}, {"draft/2019-09", 2019}, {"draft/2020-12", 2020}};
    const mw_json *named = mw_json_get(s->tree.values, "$schema");
    for (size_t i = 0; named && named->type == MW_JSON_STRING && i < MW_COUNT(drafts); i++) {
        if (!strstr(named->text.bytes, drafts[i].name))
            continue;
        if (drafts[i].draft < 4)
            mw_refuse_keyword(s, named, "must name draft 4 or a later one");
        return drafts[i].draft;
    }
    return 0;
}

void mw_read_schema(mw_schema *s, mw_text text) {
    reading r = {.s = s};
    text.bytes = memcpy(mw_arena_alloc(&s->arena, text.length + 1), text.bytes, text.length);
    s->tree = mw_json_parse(&s->arena, text, true);
    if (s->tree.is_too_deep)
        mw_arena_fail(&s->arena, MW_ERROR_LIMIT, "json_schema may nest at most %d deep",
                      MW_MAX_RULE_DEPTH);
    if (!s->tree.values)
        mw_arena_fail(&s->arena, MW_ERROR_ARGUMENT, "json_schema is not valid JSON, at byte %zu",
                      s->tree.error_at);
    s->meanings = mw_arena_alloc(&s->arena, s->tree.count * sizeof *s->meanings);
    s->draft = draft_of(s);
    mw_terms_begin(&s->terms, &s->arena);
    reach(&r, s->tree.values);
    for (size_t i = 0; i < r.waiting.count; i++)
        read_keywords(&r, r.waiting.at[i]);
}
