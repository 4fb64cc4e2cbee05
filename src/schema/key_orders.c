#include "schema/key_orders.h"

/* A grammar needs a rule for each set of optional keys that have been written. That is the quickest
 * way while they are few, and the only one where nothing else remembers them. */
enum {
    FEW_OPTIONAL = 3,
    MOST_SET_RULES = 512
};

static bool may_be_empty(const mw_members *m) {
    return !m->required && !m->counts.least;
}

/* ---- In the schema's order, so that a key which is passed over is lost ---- */

static void write_others(const mw_members *m, mw_writer *w, size_t before) {
    size_t most = mw_count_less(m->counts.most, before);
    if (m->other && most) {
        mw_write(w, " (\", \" %s)", m->other);
        mw_write_repeats(w, 0, most);
    }
    mw_write(w, " \"}\"");
}

/* Any property up to the first required one may come first. Rule `afterN-I` is what follows the
 * Ith. */
static const char *write_in_order(mw_translation *t, const mw_members *m) {
    mw_writer start = {.arena = &t->s->arena}, *out = &t->out;
    const mw_property *all = m->listed.at;
    size_t number = t->names++, count = m->listed.count, firsts = 0;
    mw_write(&start, "\"{\" (");
    for (; firsts < count && (!firsts || !all[firsts - 1].required); firsts++)
        mw_write(&start, "%s\"%s after%zu-%zu", firsts ? " | " : "", all[firsts].member, number,
                 firsts);
    if (!m->required && m->other) {
        mw_write(&start, "%s%s", firsts ? " | " : "", m->other);
        write_others(m, &start, 1);
    }
    if (may_be_empty(m))
        mw_write(&start, "%s\"}\"", firsts || m->other ? " | " : "");
    mw_write(&start, ")");
    for (size_t i = 0; i < count; i++) {
        if (i < firsts)
            mw_write(out, "\nafter%zu-%zu ::=", number, i);
        if (i + 1 == count)
            write_others(m, out, m->required);
        else
            mw_write(out, " (\", %s)%s", all[i + 1].member, all[i + 1].required ? "" : "?");
        if (i + 1 < firsts)
            mw_write(out, " after%zu-%zu", number, i + 1);
    }
    return start.text.at;
}

/* ---- With a rule for each set of optional keys ---- */

typedef struct {
    mw_translation *t;
    const mw_members *m;
    size_t number, optional;
    bool *has_rule; /* for each state */
} set_writer;

typedef struct {
    size_t required;  /* how many have been written */
    unsigned written; /* a bit for each optional one */
} key_set;

static void write_next_keys(set_writer *s, mw_writer *w, key_set set, const char *separator);

static const char *rule_after(set_writer *s, key_set set) {
    mw_arena *arena = &s->t->s->arena;
    size_t state = set.required << s->optional | set.written;
    const char *name = mw_arena_format(arena, "after%zu-%zu", s->number, state);
    if (s->has_rule[state])
        return name;
    s->has_rule[state] = true;
    mw_writer body = {.arena = arena};
    write_next_keys(s, &body, set, ", ");
    if (set.required == s->m->required)
        mw_write(&body, "%s\"}\"", body.text.count ? " | " : "");
    mw_write(&s->t->out, "\n%s ::= %s", name, body.text.at);
    return name;
}

static void write_next_keys(set_writer *s, mw_writer *w, key_set set, const char *separator) {
    size_t required = 0, optional = 0;
    for (size_t i = 0; i < s->m->listed.count && required <= set.required; i++) {
        const mw_property *own = &s->m->listed.at[i];
        key_set next = set;
        if (own->required)
            next.required = ++required;
        else
            next.written |= 1U << optional++;
        if (next.required > set.required || next.written != set.written) {
            const char *after = rule_after(s, next);
            mw_write(w, "%s\"%s%s %s", w->text.count ? " | " : "", separator, own->member, after);
        }
    }
    if (s->m->other && set.required == s->m->required) {
        const char *after = rule_after(s, set);
        mw_write(w, "%s\"%s\" %s %s", w->text.count ? " | " : "", separator, s->m->other, after);
    }
}

static const char *write_sets(mw_translation *t, const mw_members *m) {
    mw_arena *arena = &t->s->arena;
    set_writer s = {t, m, t->names++, .optional = m->listed.count - m->required};
    mw_writer first = {.arena = arena};
    s.has_rule = mw_arena_alloc(arena, (m->required + 1) << s.optional);
    write_next_keys(&s, &first, (key_set){0}, "");
    return mw_arena_format(arena, "\"{\" (%s%s)", first.text.at, may_be_empty(m) ? " | \"}\"" : "");
}

/* ---- With any optional key at each turn, which leaves it to another to remember them ---- */

/* A rule for the optional members from `*at` up to the next required one, and for the `earlier`. */
static const char *add_optional(mw_translation *t, const mw_members *m, size_t *at,
                                const char *earlier) {
    MW_ARRAY(const char *) members = {0};
    for (; *at < m->listed.count && !m->listed.at[*at].required; ++*at)
        MW_ARENA_PUSH(&t->s->arena, &members, m->listed.at[*at].member);
    if (!members.count)
        return earlier;
    const char *name = mw_arena_format(&t->s->arena, "optional%zu", t->names++);
    mw_write(&t->out, "\n%s ::= %s%s", name, earlier ? earlier : "", earlier ? " | " : "");
    mw_write_alternatives(&t->out, members.at, members.count);
    return name;
}

static const char *write_loops(mw_translation *t, const mw_members *m) {
    mw_writer w = {.arena = &t->s->arena};
    size_t at = 0;
    const char *any = add_optional(t, m, &at, NULL), *separator = "";
    mw_write(&w, "\"{\"");
    while (at < m->listed.count) {
        if (any)
            mw_write(&w, *separator ? " (\", \" %s)*" : " (%s \", \")*", any);
        mw_write(&w, " \"%s%s", separator, m->listed.at[at++].member);
        separator = ", ";
        any = add_optional(t, m, &at, any);
    }
    if (m->other)
        any = mw_arena_format(w.arena, "(%s | %s)", any, m->other);
    if (m->required)
        mw_write(&w, " (\", \" %s)* \"}\"", any);
    else
        mw_write(&w, " (%s (\", \" %s)*)%s \"}\"", any, any, may_be_empty(m) ? "?" : "");
    t->s->may_repeat_keys = true;
    return w.text.at;
}

/* ---- Choosing ---- */

const char *mw_write_key_orders(mw_translation *t, const mw_members *m) {
    size_t optional = m->listed.count - m->required;
    bool sets_fit = ldexp((double)m->required + 1, (int)MW_MIN(optional, 64)) <= MOST_SET_RULES;
    if (!optional)
        return write_in_order(t, m);
    if (t->remembers_keys && (optional > FEW_OPTIONAL || m->other || !sets_fit))
        return write_loops(t, m);
    return sets_fit ? write_sets(t, m) : write_in_order(t, m);
}
