#include "schema/shapes.h"

enum {
    /* XGrammar follows every shape that the text so far could have. */
    MOST_COMBINATIONS = 16,
    MOST_TRIED = 1024,     /* pairs of shapes, before a hull is taken at once */
    GLANCED_REFERENCES = 8 /* in a chain; it ends one that leads back to itself */
};

#define JOIN(arena, to, more)                                                                      \
    do {                                                                                           \
        (to)->capacity = 0;                                                                        \
        MW_ARENA_RESERVE(arena, to, (more).count ? (to)->count + (more).count : 0);                \
        for (size_t i = 0; i < (more).count; i++)                                                  \
            (to)->at[(to)->count++] = (more).at[i];                                                \
    } while (0)

mw_shape mw_any_shape(mw_schema *s) {
    const mw_counts any = {0, MW_NO_MOST};
    return (mw_shape){.types = MW_JSON_ANY,
                      .is_only_listed = true,
                      .number = s->terms.all,
                      .string = s->terms.all,
                      .characters = any,
                      .items = any,
                      .properties = any};
}

/* ---- Two shapes ---- */

/* False if no count is left. */
static bool meet_counts(mw_counts *a, mw_counts b) {
    *a = (mw_counts){MW_MAX(a->least, b.least), MW_MIN(a->most, b.most)};
    return a->least <= a->most;
}

static bool is_among(mw_schema *s, mw_json_list values, const mw_json *value) {
    mw_arena_spend(&s->arena, values.count);
    for (size_t i = 0; i < values.count; i++)
        if (mw_json_equal(values.at[i], value))
            return true;
    return false;
}

static void meet_values(mw_schema *s, mw_shape *both, const mw_shape *a, const mw_shape *b) {
    mw_json_list values = a->is_listed ? a->values : b->values;
    unsigned types = 0;
    both->is_listed = true;
    both->values = (mw_json_list){0};
    for (size_t i = 0; i < values.count; i++) {
        const mw_json *value = values.at[i];
        bool is_whole = value->type == MW_JSON_FRACTION && s->draft != 4 &&
                        mw_is_whole(mw_decimal_of(value->text));
        unsigned type = both->types & (is_whole ? MW_JSON_INTEGER : value->type);
        if (type && (!a->is_listed || !b->is_listed || is_among(s, b->values, value))) {
            MW_ARENA_PUSH(&s->arena, &both->values, value);
            types |= type;
        }
    }
    both->types = types;
}

static bool are_opposite(mw_presence a, mw_presence b) {
    return (a == MW_KEY_REQUIRED && b == MW_KEY_FORBIDDEN) ||
           (a == MW_KEY_FORBIDDEN && b == MW_KEY_REQUIRED);
}

static bool keys_clash(mw_schema *s, const mw_shape *a, const mw_shape *b) {
    mw_arena_spend(&s->arena, a->keys.count * b->keys.count);
    for (size_t i = 0; i < a->keys.count; i++)
        for (size_t j = 0; j < b->keys.count; j++)
            if (are_opposite(a->keys.at[i].presence, b->keys.at[j].presence) &&
                mw_same_text(a->keys.at[i].name, b->keys.at[j].name))
                return true;
    return false;
}

mw_shape mw_meet(mw_schema *s, const mw_shape *a, const mw_shape *b) {
    mw_shape both = *a;
    both.likely |= b->likely;
    both.loose |= b->loose;
    both.is_only_listed &= b->is_only_listed;
    both.low = mw_tighter_bound(a->low, b->low, false);
    both.high = mw_tighter_bound(a->high, b->high, true);
    both.number = mw_both(&s->terms, a->number, b->number);
    both.string = mw_both(&s->terms, a->string, b->string);
    both.types &= b->types;
    if (!meet_counts(&both.characters, b->characters))
        both.types &= ~(unsigned)MW_JSON_STRING;
    if (!meet_counts(&both.items, b->items))
        both.types &= ~(unsigned)MW_JSON_ARRAY;
    if (!meet_counts(&both.properties, b->properties) || keys_clash(s, a, b))
        both.types &= ~(unsigned)MW_JSON_OBJECT;
    if (mw_bounds_cross(both.low, both.high))
        both.types &= ~(unsigned)MW_JSON_NUMBER;
    if (a->is_listed || b->is_listed)
        meet_values(s, &both, a, b);
    if (both.types) {
        JOIN(&s->arena, &both.parts, b->parts);
        JOIN(&s->arena, &both.keys, b->keys);
    }
    return both;
}

/* ---- Two unions ---- */

/* One shape that holds all of them. It keeps their keys, so that those can still be written. */
static mw_shape hull_of(mw_schema *s, mw_shapes all) {
    mw_shape hull = mw_any_shape(s);
    hull.types = 0;
    hull.is_only_listed = false;
    hull.loose = MW_JSON_ANY;
    for (const mw_shape *each = all.at; each < all.at + all.count; each++) {
        hull.types |= each->types;
        hull.likely |= each->likely;
        for (size_t i = 0; i < each->keys.count; i++)
            MW_ARENA_PUSH(&s->arena, &hull.keys, ((mw_key_demand){.name = each->keys.at[i].name}));
        for (size_t i = 0; i < each->parts.count; i++)
            if (mw_meaning_of(s, each->parts.at[i])->keyword == MW_PROPERTIES)
                MW_EACH_MEMBER (property, each->parts.at[i])
                    MW_ARENA_PUSH(&s->arena, &hull.keys, ((mw_key_demand){.name = property->key}));
    }
    return hull;
}

mw_shapes mw_meet_all(mw_schema *s, mw_shapes a, mw_shapes b) {
    mw_shapes all = {0};
    bool multiplies = a.count > 1 && b.count > 1,
         is_large = multiplies && a.count * b.count > MOST_TRIED;
    for (size_t i = 0; !is_large && i < a.count * b.count; i++) {
        mw_shape both = mw_meet(s, &a.at[i / b.count], &b.at[i % b.count]);
        if (multiplies ? mw_possible_types(s, &both) : both.types)
            MW_ARENA_PUSH(&s->arena, &all, both);
        is_large =
            multiplies && all.count > MW_MAX(MW_MAX(a.count, b.count), (size_t)MOST_COMBINATIONS);
    }
    if (!is_large)
        return all;
    mw_shape hull = hull_of(s, b);
    return mw_meet_all(s, a, (mw_shapes){&hull, 1, 0});
}

/* ---- Items and properties ---- */

static void demand(mw_schema *s, mw_demands *demands, const mw_json *schema) {
    if (schema)
        MW_ARENA_PUSH(&s->arena, demands, ((mw_demand){schema, false}));
}

/* Where dialects differ on whether a pattern speaks of the key, it is taken to. */
static bool add_part(mw_schema *s, const mw_json *part, mw_text key, mw_demands *demands) {
    mw_keyword kind = mw_meaning_of(s, part)->keyword;
    mw_arena_spend(&s->arena, part->count / 4);
    if (kind == MW_PROPERTIES)
        demand(s, demands, mw_json_member(part, key));
    if (kind == MW_OTHER_PROPERTIES && mw_is_other_key(s, part, key) != MW_NO)
        demand(s, demands, part);
    for (const mw_json *each = part->first; kind == MW_PATTERN_PROPERTIES && each;
         each = each->next)
        if (mw_fits_pattern(s, each, key, true) != MW_NO)
            demand(s, demands, each);
    return kind != MW_PROPERTY_NAMES ||
           mw_validate_value(s, part, &(mw_json){.type = MW_JSON_STRING, .text = key}) == MW_YES;
}

bool mw_demands_on_key(mw_schema *s, const mw_shape *shape, mw_text key, mw_demands *demands) {
    bool is_allowed = true;
    *demands = (mw_demands){0};
    for (size_t i = 0; i < shape->parts.count; i++)
        is_allowed &= add_part(s, shape->parts.at[i], key, demands);
    mw_arena_spend(&s->arena, shape->keys.count / 4);
    for (const mw_key_demand *each = shape->keys.at; each < shape->keys.at + shape->keys.count;
         each++) {
        if (!mw_same_text(each->name, key))
            continue;
        is_allowed &= each->presence != MW_KEY_FORBIDDEN;
        if (each->value.schema)
            MW_ARENA_PUSH(&s->arena, demands, each->value);
    }
    return is_allowed;
}

mw_demands mw_demands_on_item(mw_schema *s, const mw_shape *shape, size_t index) {
    mw_demands demands = {0};
    for (size_t i = 0; i < shape->parts.count; i++) {
        const mw_json *part = shape->parts.at[i], *item = part->first;
        const mw_meaning *meaning = mw_meaning_of(s, part);
        for (size_t skipped = 0; meaning->keyword == MW_PREFIX_ITEMS && item && skipped < index;
             skipped++)
            item = item->next;
        if (meaning->keyword == MW_PREFIX_ITEMS)
            demand(s, &demands, item);
        if (meaning->keyword == MW_OTHER_ITEMS &&
            (!meaning->target || index >= meaning->target->count))
            demand(s, &demands, part);
    }
    return demands;
}

bool mw_meets_demands(mw_schema *s, mw_demands demands, const mw_json *value) {
    for (size_t i = 0; i < demands.count; i++)
        if (mw_validate_value(s, demands.at[i].schema, value) !=
            (demands.at[i].negated ? MW_NO : MW_YES))
            return false;
    return true;
}

/* ---- A quick look at what is possible ---- */

/* Narrows the types by the schema's own, and finds its list of values if it has one. */
static void glance_at(const mw_schema *s, const mw_json *schema, size_t depth, unsigned *types,
                      const mw_json **list) {
    if (mw_json_is(schema, MW_JSON_BOOLEAN, "false"))
        *types = 0;
    MW_EACH_MEMBER (keyword, schema) {
        const mw_meaning *meaning = mw_meaning_of(s, keyword);
        if (meaning->keyword == MW_TYPE)
            *types &= meaning->types;
        if (meaning->keyword == MW_CONST || meaning->keyword == MW_ENUM)
            *list = keyword;
        if (meaning->keyword == MW_REF && depth)
            glance_at(s, meaning->target, depth - 1, types, list);
    }
}

static bool may_have_value(mw_schema *s, mw_demands demands) {
    unsigned types = MW_JSON_ANY;
    const mw_json *list = NULL;
    for (size_t i = 0; i < demands.count; i++)
        if (!demands.at[i].negated)
            glance_at(s, demands.at[i].schema, GLANCED_REFERENCES, &types, &list);
    if (!types || !list)
        return types;
    MW_EACH_LISTED (value, s, list) {
        bool may_fit = true;
        for (size_t i = 0; may_fit && i < demands.count; i++)
            may_fit = mw_validate_value(s, demands.at[i].schema, value) !=
                      (demands.at[i].negated ? MW_YES : MW_NO);
        if (may_fit)
            return true;
    }
    return false;
}

unsigned mw_possible_types(mw_schema *s, const mw_shape *shape) {
    for (size_t i = 0; shape->types & MW_JSON_OBJECT && i < shape->keys.count; i++) {
        mw_demands demands;
        if (shape->keys.at[i].presence == MW_KEY_REQUIRED &&
            (!mw_demands_on_key(s, shape, shape->keys.at[i].name, &demands) ||
             !may_have_value(s, demands)))
            return shape->types & ~(unsigned)MW_JSON_OBJECT;
    }
    return shape->types;
}
