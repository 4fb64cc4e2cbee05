#include "schema/schema.h"

#include "schema/translation.h"

enum {
    DEEPEST = 48 /* a rule that lies deeper waits its turn, and is taken to have values */
};

typedef struct {
    mw_demands demands;
    const char *name;
    bool is_used, is_empty;
} value_rule;

typedef struct {
    mw_translation t;
    mw_text text;
    mw_bytes *gbnf;
    MW_ARRAY(value_rule *) waiting;
    MW_ARRAY(value_rule *) * by_schema; /* of their first demand */
    size_t depth;
} translator;

/* ---- One rule ---- */

static mw_spelling_of spell_type(mw_translation *t, const mw_shape *shape, unsigned type,
                                 mw_demands demands) {
    static const mw_json words[] = {{MW_JSON_NULL, .text = {"null", 4}},
                                    {MW_JSON_BOOLEAN, .text = {"true", 4}},
                                    {MW_JSON_BOOLEAN, .text = {"false", 5}}};
    const mw_json *values[] = {&words[0], &words[1], &words[2]};
    switch (type) {
    case MW_JSON_NULL:
        return mw_spell_values(t, (mw_json_list){values, 1, 0}, demands);
    case MW_JSON_BOOLEAN:
        return mw_spell_values(t, (mw_json_list){values + 1, 2, 0}, demands);
    case MW_JSON_NUMBER:
        return mw_spell_numbers(t, shape);
    case MW_JSON_STRING:
        return mw_spell_strings(t, shape);
    default:
        return type == MW_JSON_ARRAY ? mw_spell_arrays(t, shape) : mw_spell_objects(t, shape);
    }
}

static void add_alternative(mw_translation *t, mw_writer *w, mw_spelling_of spelling,
                            mw_demands demands) {
    if (!spelling.items)
        return;
    mw_write(w, "%s%s", w->text.count ? " | " : "", spelling.items);
    t->s->needs_validator |= spelling.is_loose;
    for (size_t i = 0; spelling.is_loose && i < demands.count; i++)
        mw_meaning_of(t->s, demands.at[i].schema)->needs_validator = true;
}

/* Single values are judged here by the validator, so they are never loose. */
static void write_shape(mw_translation *t, mw_writer *w, const mw_shape *shape, unsigned types,
                        mw_demands demands) {
    static const unsigned each[] = {MW_JSON_NULL,   MW_JSON_BOOLEAN, MW_JSON_NUMBER,
                                    MW_JSON_STRING, MW_JSON_ARRAY,   MW_JSON_OBJECT};
    if (shape->is_listed || (shape->is_only_listed && types == MW_JSON_ANY)) {
        mw_spelling_of listed =
            mw_spell_values(t, shape->values, shape->is_only_listed ? (mw_demands){0} : demands);
        add_alternative(t, w, shape->is_listed ? listed : (mw_spelling_of){mw_any_value(t), false},
                        demands);
        return;
    }
    for (size_t i = 0; i < MW_COUNT(each); i++) {
        if (!(types & each[i]))
            continue;
        mw_spelling_of spelling = spell_type(t, shape, each[i], demands);
        spelling.is_loose |= each[i] > MW_JSON_BOOLEAN && shape->loose & types & each[i];
        add_alternative(t, w, spelling, demands);
    }
}

static unsigned likely_types(const mw_shape *shape) {
    return shape->likely ? shape->likely : MW_JSON_ANY;
}

/* Without `type`, only the types that the keywords speak of are written, if there are such values.
 */
static void write_rule(translator *r, value_rule *rule) {
    mw_translation *t = &r->t;
    mw_writer w = {.arena = &t->s->arena};
    mw_shapes shapes = mw_normalize(&t->normalizer, rule->demands);
    r->depth++;
    for (const mw_shape *shape = shapes.at; shape < shapes.at + shapes.count; shape++)
        write_shape(t, &w, shape, shape->types & likely_types(shape), rule->demands);
    if (!w.text.count)
        for (const mw_shape *shape = shapes.at; shape < shapes.at + shapes.count; shape++)
            write_shape(t, &w, shape, shape->types & ~likely_types(shape), rule->demands);
    r->depth--;
    rule->is_empty = !w.text.count;
    if (!rule->is_empty || rule->is_used)
        mw_write(&t->out, "\n%s ::= %s", rule->name, rule->is_empty ? rule->name : w.text.at);
}

/* ---- Finding a rule ---- */

static bool is_same(const mw_demand *a, const mw_demand *b) {
    return a->schema == b->schema && a->negated == b->negated;
}

/* A schema that is only a reference stands for its target, so that both share one rule. */
static const mw_json *target_of(const mw_schema *s, const mw_json *schema) {
    const mw_json *target = NULL;
    MW_EACH_MEMBER (keyword, schema) {
        const mw_meaning *meaning = mw_meaning_of(s, keyword);
        if (meaning->keyword > MW_ANNOTATION && meaning->keyword != MW_REF)
            return schema;
        if (meaning->keyword == MW_REF)
            target = meaning->target;
    }
    return target ? target : schema;
}

static mw_demands simplified(mw_schema *s, mw_demands demands) {
    size_t kept = 0;
    for (size_t i = 0; i < demands.count; i++) {
        mw_demand own = {target_of(s, demands.at[i].schema), demands.at[i].negated};
        bool is_known = !own.negated && mw_json_is(own.schema, MW_JSON_BOOLEAN, "true");
        for (size_t earlier = 0; earlier < kept; earlier++)
            is_known |= is_same(&own, &demands.at[earlier]);
        if (!is_known)
            demands.at[kept++] = own;
    }
    demands.count = kept;
    return demands;
}

static bool are_same(mw_demands a, mw_demands b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!is_same(&a.at[i], &b.at[i]))
            return false;
    return a.count == b.count;
}

static const char *rule_for(mw_translation *t, mw_demands demands) {
    translator *r = (translator *)t;
    mw_arena *arena = &t->s->arena;
    demands = simplified(t->s, demands);
    if (!demands.count)
        return mw_any_value(t);
    __typeof__(r->by_schema) known = &r->by_schema[demands.at->schema - t->s->tree.values];
    value_rule *rule = NULL;
    mw_arena_spend(arena, known->count);
    for (size_t i = 0; !rule && i < known->count; i++)
        rule = are_same(known->at[i]->demands, demands) ? known->at[i] : NULL;
    if (!rule) {
        rule = mw_arena_alloc(arena, sizeof *rule);
        *rule = (value_rule){demands, .name = mw_arena_format(arena, "schema%zu", t->names++)};
        MW_ARENA_PUSH(arena, known, rule);
        if (r->depth < DEEPEST)
            write_rule(r, rule);
        else
            MW_ARENA_PUSH(arena, &r->waiting, rule);
    }
    rule->is_used = true;
    return rule->is_empty ? NULL : rule->name;
}

/* ---- The whole schema ---- */

static void translate(void *user) {
    translator *r = user;
    mw_schema *s = r->t.s;
    mw_demands demands = {0};
    mw_read_schema(s, r->text);
    r->by_schema = mw_arena_alloc(&s->arena, s->tree.count * sizeof *r->by_schema);
    MW_ARENA_PUSH(&s->arena, &demands, ((mw_demand){s->tree.values, false}));
    const char *root = rule_for(&r->t, demands);
    if (!root)
        mw_refuse_keyword(s, s->tree.values,
                          r->t.has_extreme_bound ? MW_NUMBER_LIMIT : "allows no value");
    for (size_t i = 0; i < r->waiting.count; i++)
        write_rule(r, r->waiting.at[i]);
    mw_write(&r->t.out, "\nroot ::= %s", root);
    mw_write_common_rules(&r->t);
    mw_writer_finish(&r->t.out, r->gbnf);
}

mw_status mw_schema_new(mw_text text, bool remembers_keys, mw_schema **schema, mw_bytes *gbnf,
                        mw_error *error) {
    mw_schema *s = *schema = calloc(1, sizeof *s);
    MW_ALLOCATED(s, error);
    translator r = {
        {s, {.s = s}, {.arena = &s->arena}, .remembers_keys = remembers_keys, .rule_for = rule_for},
        text,
        .gbnf = gbnf};
    MW_TRY(mw_arena_run(&s->arena, translate, &r, error));
    if (!s->needs_validator)
        mw_arena_release(&s->arena);
    return MW_OK;
}

void mw_schema_free(mw_schema *schema) {
    if (schema)
        mw_arena_release(&schema->arena);
    free(schema);
}

bool mw_schema_needs_validator(const mw_schema *schema) {
    return schema && schema->needs_validator;
}

bool mw_schema_needs_validator_at_root(const mw_schema *schema) {
    return mw_schema_needs_validator(schema) &&
           mw_meaning_of(schema, target_of(schema, schema->tree.values))->needs_validator;
}

/* The first keyword of that schema that a grammar may fail to say; or else the schema itself. */
static const mw_json *loose_keyword(const mw_json *schema) {
    MW_EACH_MEMBER (keyword, schema)
        if (mw_is_listed("uniqueItems contains not oneOf if multipleOf pattern minProperties "
                         "maxProperties",
                         keyword->key.bytes))
            return keyword;
    return schema;
}

mw_status mw_schema_refuse_validator(const mw_schema *schema, mw_error *error) {
    char pointer[200];
    size_t at = 0;
    if (!mw_schema_needs_validator(schema))
        return MW_OK;
    while (at + 1 < schema->tree.count && !schema->meanings[at].needs_validator)
        at++;
    mw_json_pointer(loose_keyword(&schema->tree.values[at]), pointer, sizeof pointer);
    return mw_fail(
        error, MW_ERROR_UNSUPPORTED,
        "json_schema: %s cannot be enforced by a remote engine, which takes only a grammar",
        pointer);
}

bool mw_schema_may_repeat_keys(const mw_schema *schema) {
    return schema && schema->may_repeat_keys;
}

bool mw_schema_has_unknown_format(const mw_schema *schema) {
    return schema && schema->has_unknown_format;
}

/* ---- Validating a text ---- */

typedef struct {
    mw_schema *schema;
    mw_arena arena; /* of the text, which is soon dropped */
    mw_text text;
    bool whole;
    mw_json_tree tree;
    mw_validation found;
} trial;

static void parse(void *user) {
    trial *t = user;
    t->tree = mw_json_parse(&t->arena, t->text, t->whole);
}

static void judge(void *user) {
    trial *t = user;
    t->found.is_valid = mw_validate_tree(t->schema, t->tree, &t->found.is_pending);
}

mw_status mw_schema_validate(mw_schema *schema, mw_text text, bool whole, mw_validation *found,
                             mw_error *error) {
    trial t = {.schema = schema, .text = text, .whole = whole, .found.is_valid = MW_NO};
    mw_status status = mw_arena_run(&t.arena, parse, &t, error);
    if (status == MW_OK && t.tree.values)
        status = mw_arena_run(&schema->arena, judge, &t, error);
    mw_arena_release(&t.arena);
    *found = t.found;
    return status;
}
