/* A schema's objects. Listed keys come in the schema's order. Others follow them, but only where
 * the schema says that it wants others, or lists none. */
#include "schema/other_keys.h"

typedef struct {
    mw_text name;
    bool required;
    const char *member; /* its key and value, inside a literal that has been opened */
} property;

typedef struct {
    mw_translation *t;
    const mw_shape *shape;
    MW_ARRAY(property) properties;
    bool lists, invites; /* it lists keys or patterns; it says what other keys may hold */
    size_t required;
    const char *other; /* the rule for another member, or NULL */
} object;

/* ---- Listed keys ---- */

static void add_name(object *o, mw_text name, bool required) {
    mw_arena_spend(&o->t->s->arena, o->properties.count / 4);
    for (size_t i = 0; i < o->properties.count; i++)
        if (mw_same_text(o->properties.at[i].name, name)) {
            o->properties.at[i].required |= required;
            return;
        }
    MW_ARENA_PUSH(&o->t->s->arena, &o->properties, ((property){name, required, NULL}));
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
    for (size_t i = 0; i < o->properties.count; i++)
        MW_ARENA_PUSH(t->arena, &all, mw_spelled(t, o->properties.at[i].name));
    return mw_any_of(t, all);
}

/* Drops the properties that can have no value. False if one of them is required. */
static bool spell_members(object *o) {
    size_t kept = 0;
    for (size_t i = 0; i < o->properties.count; i++) {
        property own = o->properties.at[i];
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
        o->required += own.required;
        o->properties.at[kept++] = own;
    }
    o->properties.count = kept;
    return true;
}

/* ---- The rules ---- */

static void write_others(const object *o, mw_writer *w, size_t before) {
    size_t most = mw_count_less(o->shape->properties.most, before);
    if (o->other && most) {
        mw_write(w, " (\", \" %s)", o->other);
        mw_write_repeats(w, 0, most);
    }
    mw_write(w, " \"}\"");
}

/* Any property up to the first required one may come first. Rule `afterN-I` is what follows the
 * Ith. */
static const char *write_rules(const object *o) {
    mw_writer start = {.arena = &o->t->s->arena}, *out = &o->t->out;
    const property *all = o->properties.at;
    size_t number = o->t->names++, count = o->properties.count, firsts = 0;
    mw_write(&start, "\"{\" (");
    for (; firsts < count && (!firsts || !all[firsts - 1].required); firsts++)
        mw_write(&start, "%s\"%s after%zu-%zu", firsts ? " | " : "", all[firsts].member, number,
                 firsts);
    if (!o->required && o->other) {
        mw_write(&start, "%s%s", firsts ? " | " : "", o->other);
        write_others(o, &start, 1);
    }
    if (!o->required && !o->shape->properties.least)
        mw_write(&start, "%s\"}\"", firsts || o->other ? " | " : "");
    mw_write(&start, ")");
    for (size_t i = 0; i < count; i++) {
        if (i < firsts)
            mw_write(out, "\nafter%zu-%zu ::=", number, i);
        if (i + 1 == count)
            write_others(o, out, o->required);
        else
            mw_write(out, " (\", %s)%s", all[i + 1].member, all[i + 1].required ? "" : "?");
        if (i + 1 < firsts)
            mw_write(out, " after%zu-%zu", number, i + 1);
    }
    return start.text.at;
}

static bool has_patterns(const object *o) {
    for (size_t i = 0; i < o->shape->parts.count; i++)
        if (mw_meaning_of(o->t->s, o->shape->parts.at[i])->keyword == MW_PATTERN_PROPERTIES)
            return true;
    return false;
}

mw_spelling_of mw_spell_objects(mw_translation *t, const mw_shape *shape) {
    object o = {t, .shape = shape};
    mw_counts counts = shape->properties;
    mw_spelling_of other = {0};
    list_names(&o);
    /* A least count that the listed keys cannot reach asks for others too. */
    bool is_closed = o.lists && !o.invites && counts.least <= o.properties.count;
    if (counts.most && (!is_closed || has_patterns(&o)))
        other = mw_spell_other_member(t, shape, listed_keys(&o), is_closed);
    o.other = other.items;
    if (!spell_members(&o) || o.required > counts.most ||
        (!o.other && o.properties.count < counts.least))
        return (mw_spelling_of){0};
    if (!counts.most)
        return (mw_spelling_of){"\"{}\"", false};
    /* The grammar counts neither optional keys, nor a key that comes twice as one. */
    bool has_optional = o.required < o.properties.count;
    bool may_be_few = counts.least > MW_MAX(o.required, 1);
    bool may_be_many = has_optional && counts.most < (o.other ? MW_NO_MOST : o.properties.count);
    return (mw_spelling_of){write_rules(&o), other.is_loose || may_be_few || may_be_many};
}
