/* A schema's objects. They have keys that are not listed only where the schema says that it wants
 * others, or lists none. */
#include "schema/key_orders.h"
#include "schema/other_keys.h"

typedef struct {
    mw_translation *t;
    const mw_shape *shape;
    mw_members members;
    bool lists, invites; /* it lists keys or patterns; it says what other keys may hold */
} object;

/* ---- Listed keys ---- */

static void add_name(object *o, mw_text name, bool required) {
    mw_arena_spend(&o->t->s->arena, o->members.listed.count / 4);
    for (size_t i = 0; i < o->members.listed.count; i++)
        if (mw_same_text(o->members.listed.at[i].name, name)) {
            o->members.listed.at[i].required |= required;
            return;
        }
    MW_ARENA_PUSH(&o->t->s->arena, &o->members.listed, ((mw_property){name, required, NULL}));
}

static void list_names(object *o) {
    for (size_t i = 0; i < o->shape->parts.count; i++) {
        const mw_json *part = o->shape->parts.at[i];
        mw_keyword kind = mw_meaning_of(o->t->s, part)->keyword;
        o->lists |= (kind == MW_PROPERTIES || kind == MW_PATTERN_PROPERTIES) && part->count;
        o->invites |= kind == MW_OTHER_PROPERTIES && !mw_json_is(part, MW_JSON_BOOLEAN, "false");
        for (const mw_json *each = part->first; kind == MW_PROPERTIES && each; each = each->next)
            add_name(o, each->key, false);
    }
    for (size_t i = 0; i < o->shape->keys.count; i++)
        add_name(o, o->shape->keys.at[i].name, o->shape->keys.at[i].presence == MW_KEY_REQUIRED);
}

static mw_term *listed_keys(const object *o) {
    mw_terms *t = &o->t->s->terms;
    mw_term_list all = {0};
    for (size_t i = 0; i < o->members.listed.count; i++)
        MW_ARENA_PUSH(t->arena, &all, mw_spelled(t, o->members.listed.at[i].name));
    return mw_any_of(t, all);
}

/* Drops the properties that can have no value. False if one of them is required. */
static bool spell_members(object *o) {
    size_t kept = 0;
    for (size_t i = 0; i < o->members.listed.count; i++) {
        mw_property own = o->members.listed.at[i];
        mw_writer w = {.arena = &o->t->s->arena};
        mw_demands demands;
        const char *value = mw_demands_on_key(o->t->s, o->shape, own.name, &demands)
                                ? o->t->rule_for(o->t, demands)
                                : NULL;
        if (!value && own.required)
            return false;
        if (!value)
            continue;
        mw_write_json_string(&w, own.name);
        mw_write(&w, ": \" %s", value);
        own.member = w.text.at;
        o->members.required += own.required;
        o->members.listed.at[kept++] = own;
    }
    o->members.listed.count = kept;
    return true;
}

/* ---- The whole object ---- */

static bool has_patterns(const object *o) {
    for (size_t i = 0; i < o->shape->parts.count; i++)
        if (mw_meaning_of(o->t->s, o->shape->parts.at[i])->keyword == MW_PATTERN_PROPERTIES)
            return true;
    return false;
}

mw_spelling_of mw_spell_objects(mw_translation *t, const mw_shape *shape) {
    object o = {t, shape, .members.counts = shape->properties};
    mw_counts counts = shape->properties;
    mw_spelling_of other = {0};
    list_names(&o);
    /* A least count that the listed keys cannot reach asks for others too. */
    bool is_closed = o.lists && !o.invites && counts.least <= o.members.listed.count;
    if (counts.most && (!is_closed || has_patterns(&o)))
        other = mw_spell_other_member(t, shape, listed_keys(&o), is_closed);
    o.members.other = other.items;
    if (!spell_members(&o) || o.members.required > counts.most ||
        (!o.members.other && o.members.listed.count < counts.least))
        return (mw_spelling_of){0};
    if (!counts.most)
        return (mw_spelling_of){"\"{}\"", false};
    t->s->may_repeat_keys |= o.members.other != NULL;
    /* The grammar counts neither optional keys, nor a key that comes twice as one. */
    bool has_optional = o.members.required < o.members.listed.count;
    bool may_be_few = counts.least > MW_MAX(o.members.required, 1);
    bool may_be_many =
        has_optional && counts.most < (o.members.other ? MW_NO_MOST : o.members.listed.count);
    return (mw_spelling_of){mw_write_key_orders(t, &o.members),
                            other.is_loose || may_be_few || may_be_many};
}
