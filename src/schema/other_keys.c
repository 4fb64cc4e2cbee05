/* Keys are sorted by which patterns they match, since that decides what is asked of their values.
 */
#include "schema/other_keys.h"

enum {
    MOST_TRIES = 200 /* sets of patterns; past that, the keys are left to the validator */
};

typedef struct {
    mw_translation *t;
    const mw_shape *shape;
    bool is_closed, is_loose;
    mw_json_list patterns;
    bool *matches; /* for each */
    size_t tries;
    mw_writer members;
} sorting;

static mw_term *names_of(sorting *k, const mw_json *schema) {
    mw_terms *t = &k->t->s->terms;
    mw_shapes shapes =
        mw_normalize(&k->t->normalizer, (mw_demands){&(mw_demand){schema, false}, 1, 0});
    mw_term_list all = {0};
    for (const mw_shape *shape = shapes.at; shape < shapes.at + shapes.count; shape++) {
        if (!shape->is_listed && shape->types & MW_JSON_STRING)
            MW_ARENA_PUSH(t->arena, &all, mw_strings_of(k->t, shape));
        for (size_t i = 0; i < shape->values.count; i++)
            if (shape->values.at[i]->type == MW_JSON_STRING &&
                mw_validate_value(k->t->s, schema, shape->values.at[i]) == MW_YES)
                MW_ARENA_PUSH(t->arena, &all, mw_spelled(t, shape->values.at[i]->text));
        k->is_loose |= !shape->is_listed && shape->loose & MW_JSON_STRING;
    }
    return mw_any_of(t, all);
}

static mw_demands demands_on_value(const sorting *k) {
    mw_schema *s = k->t->s;
    mw_demands demands = {0};
    for (size_t i = 0; i < k->patterns.count; i++)
        if (k->matches[i])
            MW_ARENA_PUSH(&s->arena, &demands, ((mw_demand){k->patterns.at[i], false}));
    size_t matched = demands.count;
    for (size_t part = 0; part < k->shape->parts.count; part++) {
        const mw_json *keyword = k->shape->parts.at[part];
        bool is_other = mw_meaning_of(s, keyword)->keyword == MW_OTHER_PROPERTIES;
        for (size_t i = 0; i < matched; i++)
            is_other &= demands.at[i].schema->parent->parent != keyword->parent;
        if (is_other)
            MW_ARENA_PUSH(&s->arena, &demands, ((mw_demand){keyword, false}));
    }
    return demands;
}

static void write_member(sorting *k, mw_term *keys) {
    const char *value = k->t->rule_for(k->t, demands_on_value(k));
    if (!value)
        return;
    mw_term_rule key = mw_write_automaton(&k->t->s->terms, keys, true, &k->t->out);
    k->is_loose |= key.is_too_large;
    if (key.name || key.is_too_large)
        mw_write(&k->members, "%s%s \": \" %s", k->members.text.count ? " | " : "",
                 key.name ? key.name : "rest", value);
}

/* Splits the keys by each pattern from `next` on. */
static void sort_keys(sorting *k, mw_term *keys, size_t next, bool has_match) {
    mw_terms *t = &k->t->s->terms;
    if (++k->tries > MOST_TRIES || keys == t->nothing)
        return;
    if (next == k->patterns.count) {
        if (has_match || !k->is_closed)
            write_member(k, keys);
        return;
    }
    if (next > 1 && !mw_has_text(t, keys))
        return;
    const mw_meaning *pattern = mw_meaning_of(k->t->s, k->patterns.at[next]);
    k->matches[next] = true;
    sort_keys(k, mw_both(t, keys, pattern->surely), next + 1, true);
    k->matches[next] = false;
    sort_keys(k, mw_both(t, keys, mw_not(t, pattern->maybe)), next + 1, has_match);
}

mw_spelling_of mw_spell_other_member(mw_translation *t, const mw_shape *shape, mw_term *listed,
                                     bool is_closed) {
    mw_arena *arena = &t->s->arena;
    sorting k = {t, shape, is_closed, .members.arena = arena};
    mw_term *keys = mw_not(&t->s->terms, listed);
    for (size_t i = 0; i < shape->parts.count; i++) {
        const mw_json *part = shape->parts.at[i];
        mw_keyword kind = mw_meaning_of(t->s, part)->keyword;
        if (kind == MW_PROPERTY_NAMES)
            keys = mw_both(&t->s->terms, keys, names_of(&k, part));
        for (const mw_json *each = part->first; kind == MW_PATTERN_PROPERTIES && each;
             each = each->next)
            MW_ARENA_PUSH(arena, &k.patterns, each);
    }
    k.matches = mw_arena_alloc(arena, k.patterns.count);
    sort_keys(&k, keys, 0, false);
    bool gave_up = k.tries > MOST_TRIES;
    if (!gave_up && !k.members.text.count)
        return (mw_spelling_of){0};
    const char *name = mw_arena_format(arena, "member%zu", t->names++);
    mw_write(&t->out, "\n%s ::= \"\\\"\" (%s)", name,
             gave_up ? "rest \": \" value" : k.members.text.at);
    return (mw_spelling_of){name, k.is_loose || gave_up};
}
