#include "schema/normal_form.h"

enum {
    DEEPEST = 200,      /* references in a chain, which the stack must hold */
    MOST_COMPARED = 64, /* shapes under one `oneOf`, each of which is met with every other */
    FEW_NEGATED = 3     /* shapes that are subtracted from; more would multiply too fast */
};

struct mw_known_shapes {
    mw_shapes shapes;
    bool has_begun, has_ended;
};

static mw_shapes shapes_of(mw_normalizer *n, const mw_json *schema, bool negated);

static mw_shapes only(mw_normalizer *n, mw_shape shape) {
    mw_shapes shapes = {0};
    if (shape.types)
        MW_ARENA_PUSH(&n->s->arena, &shapes, shape);
    return shapes;
}

static mw_shapes anything(mw_normalizer *n) {
    return only(n, mw_any_shape(n->s));
}

/* The intersection, or else the union. */
static void join(mw_normalizer *n, mw_shapes *all, mw_shapes more, bool intersects) {
    if (intersects) {
        *all = mw_meet_all(n->s, *all, more);
        return;
    }
    for (size_t i = 0; i < more.count; i++)
        MW_ARENA_PUSH(&n->s->arena, all, more.at[i]);
}

/* A shape to put a constraint into. Any other type fits a keyword, and so not its negation. */
static mw_shape about(mw_normalizer *n, unsigned types, bool negated) {
    mw_shape shape = mw_any_shape(n->s);
    shape.is_only_listed = false;
    shape.types = negated ? types : MW_JSON_ANY;
    shape.likely = negated ? 0 : types;
    return shape;
}

static mw_shape with_key(mw_normalizer *n, mw_shape shape, mw_text name, mw_presence presence) {
    MW_ARENA_PUSH(&n->s->arena, &shape.keys, ((mw_key_demand){name, presence, {0}}));
    return shape;
}

/* ---- Keywords on one value ---- */

static mw_shape of_type(mw_normalizer *n, unsigned types, bool negated) {
    mw_shape shape = mw_any_shape(n->s);
    shape.types = negated ? MW_JSON_ANY & ~types : types;
    shape.likely = negated ? 0 : MW_JSON_ANY;
    shape.loose = (shape.types & MW_JSON_NUMBER) == MW_JSON_FRACTION ? MW_JSON_NUMBER : 0;
    return shape;
}

static mw_shape of_list(mw_normalizer *n, const mw_json *keyword) {
    mw_shape shape = mw_any_shape(n->s);
    shape.is_listed = true;
    MW_EACH_LISTED (value, n->s, keyword)
        MW_ARENA_PUSH(&n->s->arena, &shape.values, value);
    return shape;
}

/* A grammar can leave out strings. Any other value is left to the validator. */
static mw_shape outside_list(mw_normalizer *n, const mw_json *keyword) {
    mw_terms *t = &n->s->terms;
    mw_shape shape = about(n, MW_JSON_ANY, true);
    mw_term_list strings = {0};
    MW_EACH_LISTED (value, n->s, keyword) {
        if (value->type == MW_JSON_STRING)
            MW_ARENA_PUSH(t->arena, &strings, mw_spelled(t, value->text));
        else if (value->type & MW_JSON_NUMBER)
            shape.loose |= MW_JSON_NUMBER;
        else
            shape.loose |= value->type;
    }
    shape.string = mw_not(t, mw_any_of(t, strings));
    return shape;
}

static mw_counts counts_outside(const mw_meaning *meaning) {
    const mw_counts none = {1, 0};
    if (meaning->keyword == MW_MAX_COUNT)
        return (mw_counts){meaning->most + 1, MW_NO_MOST};
    return meaning->least ? (mw_counts){0, meaning->least - 1} : none;
}

static mw_shape of_count(mw_normalizer *n, const mw_meaning *meaning, bool negated) {
    mw_shape shape = about(n, meaning->types, negated);
    mw_counts counts = {meaning->least, meaning->most};
    if (negated)
        counts = counts_outside(meaning);
    if (meaning->types == MW_JSON_STRING)
        shape.characters = counts;
    else if (meaning->types == MW_JSON_ARRAY)
        shape.items = counts;
    else
        shape.properties = counts;
    return shape;
}

static mw_shape of_bound(mw_normalizer *n, const mw_meaning *meaning, bool negated) {
    mw_shape shape = about(n, meaning->types, negated);
    mw_bound bound = {meaning->bound.value, true, meaning->bound.exclusive != negated};
    if (meaning->keyword == (negated ? MW_MAXIMUM : MW_MINIMUM))
        shape.low = bound;
    else
        shape.high = bound;
    return shape;
}

static mw_shape of_constraint(mw_normalizer *n, const mw_json *keyword, bool negated) {
    const mw_meaning *meaning = mw_meaning_of(n->s, keyword);
    mw_shape shape = about(n, meaning->types, negated);
    bool is_exact = true;
    if (meaning->keyword == MW_PATTERN)
        shape.string = negated ? mw_not(&n->s->terms, meaning->maybe) : meaning->surely;
    else if (negated || meaning->keyword == MW_CONTAINS || meaning->keyword == MW_UNIQUE_ITEMS)
        is_exact = false;
    else if (meaning->keyword == MW_MULTIPLE_OF)
        shape.number = mw_multiples_of(&n->s->terms, meaning->bound.value, &is_exact);
    else
        MW_ARENA_PUSH(&n->s->arena, &shape.parts, keyword);
    if (meaning->keyword == MW_CONTAINS && !negated)
        shape.items.least = meaning->least;
    if (!is_exact)
        shape.loose = meaning->types;
    return shape;
}

/* ---- Keywords on keys ---- */

static mw_shapes of_required(mw_normalizer *n, const mw_json *names, bool negated) {
    mw_shape all = about(n, MW_JSON_OBJECT, negated);
    mw_shapes lacking = {0};
    MW_EACH_MEMBER (name, names)
        if (negated)
            join(n, &lacking, only(n, with_key(n, all, name->text, MW_KEY_FORBIDDEN)), false);
        else
            all = with_key(n, all, name->text, MW_KEY_REQUIRED);
    return negated ? lacking : only(n, all);
}

static mw_shapes with_wrong_property(mw_normalizer *n, const mw_json *properties) {
    mw_shapes all = {0};
    MW_EACH_MEMBER (property, properties) {
        mw_shape shape =
            with_key(n, about(n, MW_JSON_OBJECT, true), property->key, MW_KEY_REQUIRED);
        shape.keys.at->value = (mw_demand){property, true};
        join(n, &all, only(n, shape), false);
    }
    return all;
}

/* For each key: it is absent, or it is present and what it needs holds. */
static mw_shapes of_dependencies(mw_normalizer *n, const mw_json *keyword, bool negated) {
    mw_shapes all = negated ? (mw_shapes){0} : anything(n);
    MW_EACH_MEMBER (needs, keyword) {
        mw_shapes own =
            only(n, with_key(n, about(n, MW_JSON_OBJECT, true), needs->key, MW_KEY_REQUIRED));
        join(n, &own,
             needs->type == MW_JSON_ARRAY ? of_required(n, needs, negated)
                                          : shapes_of(n, needs, negated),
             true);
        if (!negated)
            join(
                n, &own,
                only(n, with_key(n, about(n, MW_JSON_OBJECT, false), needs->key, MW_KEY_FORBIDDEN)),
                false);
        join(n, &all, own, !negated);
    }
    return all;
}

/* ---- Keywords on subschemas ---- */

static mw_shapes of_schemas(mw_normalizer *n, const mw_json *list, bool negated, bool intersects) {
    mw_shapes all = intersects ? anything(n) : (mw_shapes){0};
    MW_EACH_MEMBER (schema, list)
        join(n, &all, shapes_of(n, schema, negated), intersects);
    return all;
}

static mw_shapes of_condition(mw_normalizer *n, const mw_json *keyword, bool negated) {
    const mw_json *then = mw_keyword_beside(n->s, keyword, "then");
    const mw_json *otherwise = mw_keyword_beside(n->s, keyword, "else");
    if (!then && !otherwise)
        return shapes_of(n, NULL, negated);
    mw_shapes all = mw_meet_all(n->s, shapes_of(n, keyword, false), shapes_of(n, then, negated));
    join(n, &all, mw_meet_all(n->s, shapes_of(n, keyword, true), shapes_of(n, otherwise, negated)),
         false);
    return all;
}

static unsigned overlap(mw_normalizer *n, const mw_shape *own, mw_shapes others) {
    unsigned types = 0;
    for (size_t i = 0; i < others.count; i++) {
        mw_shape both = mw_meet(n->s, own, &others.at[i]);
        types |= mw_possible_types(n->s, &both);
    }
    return types;
}

/* A property with a `const` tells a union's members apart, even where it has a default. */
static mw_shape with_tags(mw_normalizer *n, mw_shape shape) {
    shape.keys.capacity = 0;
    for (size_t i = 0; i < shape.parts.count; i++)
        if (mw_meaning_of(n->s, shape.parts.at[i])->keyword == MW_PROPERTIES)
            MW_EACH_MEMBER (property, shape.parts.at[i])
                if (mw_json_get(property, "const"))
                    shape = with_key(n, shape, property->key, MW_KEY_REQUIRED);
    return shape;
}

/* Takes a rival's values out of the shapes, or leaves that to the validator. */
static mw_shapes apart_from(mw_normalizer *n, mw_shapes shapes, const mw_json *rival) {
    mw_shapes kept = {0}, theirs = shapes_of(n, rival, false);
    for (size_t i = 0; i < shapes.count; i++) {
        mw_shape own = shapes.at[i], tagged = with_tags(n, own);
        unsigned shared = overlap(n, &own, theirs);
        if (shared & MW_JSON_OBJECT && !(overlap(n, &tagged, theirs) & MW_JSON_OBJECT)) {
            own = tagged;
            shared &= ~(unsigned)MW_JSON_OBJECT;
        }
        bool is_written = shared & (own.likely ? own.likely : MW_JSON_ANY);
        bool subtracts = is_written && !own.is_listed && !own.loose &&
                         shapes.count <= FEW_NEGATED &&
                         shapes_of(n, rival, true).count <= FEW_NEGATED;
        if (!subtracts)
            own.loose |= shared;
        if (shared)
            own.is_only_listed = false;
        join(n, &kept,
             subtracts ? mw_meet_all(n->s, only(n, own), shapes_of(n, rival, true)) : only(n, own),
             false);
    }
    return kept;
}

static mw_shapes of_exactly_one(mw_normalizer *n, const mw_json *list, bool negated) {
    mw_shape unknown = about(n, MW_JSON_ANY, true);
    mw_shapes all = of_schemas(n, list, false, false);
    unknown.loose = MW_JSON_ANY;
    if (negated)
        return only(n, unknown);
    if (all.count > MOST_COMPARED)
        return mw_meet_all(n->s, all, only(n, unknown));
    all = (mw_shapes){0};
    MW_EACH_MEMBER (schema, list) {
        mw_shapes own = shapes_of(n, schema, false);
        for (const mw_json *rival = list->first; rival && own.count; rival = rival->next)
            if (rival != schema)
                own = apart_from(n, own, rival);
        join(n, &all, own, false);
    }
    return all;
}

/* ---- Schemas ---- */

static mw_shapes of_keyword(mw_normalizer *n, const mw_json *keyword, bool negated) {
    const mw_meaning *meaning = mw_meaning_of(n->s, keyword);
    switch (meaning->keyword) {
    case MW_TYPE:
        return only(n, of_type(n, meaning->types, negated));
    case MW_CONST:
    case MW_ENUM:
        return only(n, negated ? outside_list(n, keyword) : of_list(n, keyword));
    case MW_MINIMUM:
    case MW_MAXIMUM:
        return only(n, of_bound(n, meaning, negated));
    case MW_REF:
        return shapes_of(n, meaning->target, negated);
    case MW_ALL_OF:
    case MW_ANY_OF:
        return of_schemas(n, keyword, negated, (meaning->keyword == MW_ALL_OF) != negated);
    case MW_ONE_OF:
        return of_exactly_one(n, keyword, negated);
    case MW_NEGATION:
        return shapes_of(n, keyword, !negated);
    case MW_IF:
        return of_condition(n, keyword, negated);
    case MW_MIN_COUNT:
    case MW_MAX_COUNT:
        return only(n, of_count(n, meaning, negated));
    case MW_REQUIRED:
        return of_required(n, keyword, negated);
    case MW_DEPENDENCIES:
        return of_dependencies(n, keyword, negated);
    default:
        return negated && meaning->keyword == MW_PROPERTIES
                   ? with_wrong_property(n, keyword)
                   : only(n, of_constraint(n, keyword, negated));
    }
}

/* A value fits a schema if it fits all its keywords. NULL is the schema that has none. */
static mw_shapes shapes_of(mw_normalizer *n, const mw_json *schema, bool negated) {
    if (!schema || schema->type == MW_JSON_BOOLEAN)
        return mw_json_is(schema, MW_JSON_BOOLEAN, "false") == negated ? anything(n)
                                                                       : (mw_shapes){0};
    struct mw_known_shapes *known = &n->known[2 * (schema - n->s->tree.values) + negated];
    if (known->has_ended)
        return known->shapes;
    if (known->has_begun || ++n->depth > DEEPEST)
        mw_refuse_keyword(n->s, schema,
                          known->has_begun ? "allows no text: it leads back to itself"
                                           : "is too far down a chain of references");
    known->has_begun = true;
    known->shapes = negated ? (mw_shapes){0} : anything(n);
    MW_EACH_MEMBER (keyword, schema)
        if (mw_meaning_of(n->s, keyword)->keyword)
            join(n, &known->shapes, of_keyword(n, keyword, negated), !negated);
    known->shapes.capacity = 0;
    known->has_ended = true;
    n->depth--;
    return known->shapes;
}

mw_shapes mw_normalize(mw_normalizer *n, mw_demands demands) {
    if (!n->known)
        n->known = mw_arena_alloc(&n->s->arena, 2 * n->s->tree.count * sizeof *n->known);
    mw_shapes all = anything(n);
    for (size_t i = 0; i < demands.count; i++)
        join(n, &all, shapes_of(n, demands.at[i].schema, demands.at[i].negated), true);
    return all;
}
