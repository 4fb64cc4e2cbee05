#include "grammar/automaton.h"

enum {
    MOST_STATES = 1500
};

typedef struct {
    mw_characters characters;
    size_t to;
} edge;

typedef struct {
    mw_term *term;
    size_t first_edge, edge_count;
    bool accepts, is_live; /* some text leads from it to an end */
    size_t ways_in;
} state;

typedef struct {
    mw_terms *t;
    MW_ARRAY(state) states;
    MW_ARRAY(edge) edges;
    MW_ARRAY(uint32_t) cuts; /* characters at which a state's derivative may change */
} automaton;

/* ---- Building ---- */

static void add_cuts(automaton *a, const mw_term *term) {
    mw_arena *arena = a->t->arena;
    for (; term->kind == MW_THEN && term->parts[0]->may_be_empty != MW_NO; term = term->parts[1])
        add_cuts(a, term->parts[0]);
    mw_arena_spend(arena, 1 + term->count);
    for (uint32_t digit = '0'; term->kind == MW_MULTIPLE && digit <= '9' + 1; digit++)
        MW_ARENA_PUSH(arena, &a->cuts, digit);
    for (size_t i = 0; i < (term->kind == MW_THEN ? 1 : term->count); i++) {
        if (term->parts) {
            add_cuts(a, term->parts[i]);
            continue;
        }
        MW_ARENA_PUSH(arena, &a->cuts, term->ranges[i].first);
        MW_ARENA_PUSH(arena, &a->cuts, term->ranges[i].last + 1);
    }
}

static int by_code(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static size_t state_for(automaton *a, mw_term *term) {
    if (term->automaton != a->t->automata) {
        term->automaton = a->t->automata;
        term->state = a->states.count;
        MW_ARENA_PUSH(a->t->arena, &a->states, ((state){term, .accepts = mw_may_end(term, false)}));
    }
    return term->state;
}

static void add_edges(automaton *a, size_t from) {
    static const uint32_t fixed[] = {0, 0xD800, 0xE000, MW_LAST_CHARACTER + 1};
    mw_term *term = a->states.at[from].term;
    a->cuts.count = 0;
    for (size_t i = 0; i < MW_COUNT(fixed); i++)
        MW_ARENA_PUSH(a->t->arena, &a->cuts, fixed[i]);
    add_cuts(a, term);
    qsort(a->cuts.at, a->cuts.count, sizeof *a->cuts.at, by_code);
    a->states.at[from].first_edge = a->edges.count;
    for (const uint32_t *cut = a->cuts.at; cut + 1 < a->cuts.at + a->cuts.count; cut++) {
        if (cut[0] == cut[1] || (cut[0] >= 0xD800 && cut[0] < 0xE000))
            continue;
        mw_term *next = mw_derive(a->t, term, cut[0], from == 0);
        if (next != a->t->nothing)
            MW_ARENA_PUSH(a->t->arena, &a->edges,
                          ((edge){{cut[0], cut[1] - 1}, state_for(a, next)}));
    }
    a->states.at[from].edge_count = a->edges.count - a->states.at[from].first_edge;
}

/* Most edges lead to later states, so going backwards settles nearly all in one round. */
static void find_live_states(automaton *a) {
    for (bool has_learned = true; has_learned;) {
        has_learned = false;
        mw_arena_spend(a->t->arena, a->states.count);
        for (state *s = a->states.at + a->states.count; s-- > a->states.at;) {
            bool is_live = s->accepts || s->is_live;
            for (size_t i = 0; !is_live && i < s->edge_count; i++)
                is_live = a->states.at[a->edges.at[s->first_edge + i].to].is_live;
            has_learned |= is_live != s->is_live;
            s->is_live = is_live;
        }
    }
}

/* False if the states are too many. The first is one of its own, as only it holds a `^`. */
static bool build(automaton *a, mw_term *term) {
    a->t->automata++;
    MW_ARENA_PUSH(a->t->arena, &a->states, ((state){term, .accepts = mw_may_end(term, true)}));
    for (size_t i = 0; i < a->states.count; i++) {
        if (a->states.count > MOST_STATES)
            return false;
        add_edges(a, i);
    }
    find_live_states(a);
    return true;
}

bool mw_has_text(mw_terms *t, mw_term *term) {
    automaton a = {.t = t};
    return !build(&a, term) || a.states.at->is_live;
}

/* ---- Writing states ---- */

/* Whether no earlier edge of the state leads to the same place, and that is worth going to. */
static bool is_first_way(const automaton *a, const state *s, size_t index) {
    const edge *edges = a->edges.at + s->first_edge;
    for (size_t i = 0; i < index; i++)
        if (edges[i].to == edges[index].to)
            return false;
    return a->states.at[edges[index].to].is_live;
}

static size_t ways_out(const automaton *a, const state *s) {
    size_t count = s->accepts;
    for (size_t i = 0; i < s->edge_count; i++)
        count += is_first_way(a, s, i);
    return count;
}

/* A state with one way in and one way out needs no rule of its own. */
static bool is_inlined(const automaton *a, const state *s) {
    return ways_out(a, s) == 1 && (s->ways_in == 1 || s->accepts) && s != a->states.at;
}

static void write_characters(const automaton *a, const state *s, size_t to, bool in_json,
                             mw_writer *out) {
    mw_charset set = {0};
    for (const edge *e = a->edges.at + s->first_edge;
         e < a->edges.at + s->first_edge + s->edge_count; e++)
        if (e->to == to)
            mw_charset_add(&set, e->characters.first, e->characters.last);
    mw_charset_write(&set, in_json, out);
}

/* Returns the state that the way leads to. */
static const state *write_way(const automaton *a, const state *s, size_t index, bool in_json,
                              mw_writer *out) {
    size_t to = a->edges.at[s->first_edge + index].to;
    write_characters(a, s, to, in_json, out);
    mw_write(out, " ");
    return &a->states.at[to];
}

static void write_state(const automaton *a, const state *s, const char *name, bool in_json,
                        mw_writer *out) {
    const char *end = in_json ? "\"\\\"\"" : "\"\"", *bar = s->accepts ? " | " : "";
    mw_write(out, "\n%s-%td ::= %s", name, s - a->states.at, s->accepts ? end : "");
    for (size_t i = 0; i < s->edge_count; i++) {
        if (!is_first_way(a, s, i))
            continue;
        mw_write(out, "%s", bar);
        bar = " | ";
        const state *next = write_way(a, s, i, in_json, out);
        for (size_t only = 0; is_inlined(a, next) && !next->accepts; only = 0) {
            while (!is_first_way(a, next, only))
                only++;
            next = write_way(a, next, only, in_json, out);
        }
        if (in_json && next->term == a->t->all)
            mw_write(out, "rest");
        else if (is_inlined(a, next))
            mw_write(out, "%s", end);
        else
            mw_write(out, "%s-%td", name, next - a->states.at);
    }
}

mw_term_rule mw_write_automaton(mw_terms *t, mw_term *term, bool in_json, mw_writer *out) {
    automaton a = {.t = t};
    if (term->rules[in_json] || (in_json && term == t->all))
        return (mw_term_rule){term->rules[in_json] ? term->rules[in_json] : "rest", false};
    if (!build(&a, term))
        return term->is_plain ? mw_write_term(t, term, in_json, out) : (mw_term_rule){NULL, true};
    if (!a.states.at->is_live)
        return (mw_term_rule){0};
    for (const state *s = a.states.at; s < a.states.at + a.states.count; s++)
        for (size_t i = 0; i < s->edge_count; i++)
            a.states.at[a.edges.at[s->first_edge + i].to].ways_in += is_first_way(&a, s, i);
    const char *name = mw_arena_format(t->arena, "a%zu", t->automata);
    for (const state *s = a.states.at; s < a.states.at + a.states.count; s++)
        if (s->is_live && !is_inlined(&a, s) && !(in_json && s->term == t->all))
            write_state(&a, s, name, in_json, out);
    term->rules[in_json] = mw_arena_format(t->arena, "%s-0", name);
    return (mw_term_rule){term->rules[in_json], false};
}

/* ---- Spelling a term out ---- */

static void spell_set(const mw_term *term, bool in_json, mw_writer *out) {
    mw_charset set = {.count = term->count};
    memcpy(set.at, term->ranges, term->count * sizeof *set.at);
    mw_charset_write(&set, in_json, out);
}

static void spell(const mw_term *term, bool in_json, mw_writer *out) {
    for (; term->kind == MW_THEN; term = term->parts[1]) {
        spell(term->parts[0], in_json, out);
        mw_write(out, " ");
    }
    if (term->kind == MW_EMPTY)
        mw_write(out, "\"\"");
    if (term->kind == MW_SET)
        spell_set(term, in_json, out);
    for (size_t i = 0; term->parts && i < term->count; i++) {
        mw_write(out, i ? " | " : "(");
        spell(term->parts[i], in_json, out);
        mw_write(out, "%s", i + 1 == term->count ? ")" : "");
    }
    if (term->kind == MW_REPEAT)
        mw_write_repeats(out, term->least, term->most);
}

mw_term_rule mw_write_term(mw_terms *t, mw_term *term, bool in_json, mw_writer *out) {
    if (!term->rules[in_json] && term != t->nothing) {
        term->rules[in_json] = mw_arena_format(t->arena, "a%zu", ++t->automata);
        mw_write(out, "\n%s ::= ", term->rules[in_json]);
        spell(term, in_json, out);
        mw_write(out, "%s", in_json ? " \"\\\"\"" : "");
    }
    return (mw_term_rule){term->rules[in_json], false};
}
