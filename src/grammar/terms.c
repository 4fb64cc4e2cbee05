#include "grammar/terms.h"

enum {
    DEEPEST = 1000,
    FEW_PARTS = 8 /* up to here, each is compared with every other */
};

/* ---- One object for equal terms ---- */

static bool are_equal(const mw_term *a, const mw_term *b) {
    return a->hash == b->hash && a->kind == b->kind && a->least == b->least && a->most == b->most &&
           a->count == b->count &&
           (!a->parts || !b->parts || !memcmp(a->parts, b->parts, a->count * sizeof(mw_term *))) &&
           (!a->ranges || !b->ranges ||
            !memcmp(a->ranges, b->ranges, a->count * sizeof *a->ranges));
}

static void add_to_bucket(mw_terms *t, mw_term *term) {
    mw_term **bucket = &t->buckets.at[term->hash % t->buckets.count];
    term->next = *bucket;
    *bucket = term;
}

static void add_buckets(mw_terms *t) {
    mw_term_list old = t->buckets;
    t->buckets.count = MW_MAX(4 * old.count, 256);
    t->buckets.at = mw_arena_alloc(t->arena, t->buckets.count * sizeof(mw_term *));
    for (size_t i = 0; i < old.count; i++)
        for (mw_term *term = old.at[i], *next; term; term = next) {
            next = term->next;
            add_to_bucket(t, term);
        }
}

static mw_finding find_emptiness(const mw_term *term) {
    size_t counts[3] = {0};
    for (size_t i = 0; term->parts && i < term->count; i++)
        counts[term->parts[i]->may_be_empty]++;
    if (term->kind == MW_EMPTY || (term->kind == MW_EITHER && counts[MW_YES]) ||
        ((term->kind == MW_REPEAT || term->kind == MW_MULTIPLE) && !term->least))
        return MW_YES;
    if (term->kind >= MW_START)
        return MW_TOO_SOON;
    if (!term->parts || (term->kind == MW_EITHER ? !counts[MW_TOO_SOON] : counts[MW_NO] > 0))
        return MW_NO;
    return counts[MW_TOO_SOON] ? MW_TOO_SOON : MW_YES;
}

static void *copy_of(mw_terms *t, const void *items, size_t size) {
    return items ? memcpy(mw_arena_alloc(t->arena, size), items, size) : NULL;
}

static mw_term *intern(mw_terms *t, mw_term wanted) {
    mw_arena_spend(t->arena, 2 + wanted.count);
    wanted.hash = mw_mix(mw_mix(wanted.kind, wanted.least), wanted.most);
    wanted.is_plain = wanted.kind <= MW_EITHER;
    for (size_t i = 0; i < wanted.count; i++) {
        wanted.hash = wanted.parts
                          ? mw_mix(wanted.hash, wanted.parts[i]->id)
                          : mw_mix(wanted.hash + wanted.ranges[i].first, wanted.ranges[i].last);
        wanted.is_plain &= !wanted.parts || wanted.parts[i]->is_plain;
    }
    if (t->count == t->buckets.count)
        add_buckets(t);
    for (mw_term *term = t->buckets.at[wanted.hash % t->buckets.count]; term; term = term->next)
        if (are_equal(term, &wanted))
            return term;
    wanted.may_be_empty = find_emptiness(&wanted);
    wanted.parts = copy_of(t, wanted.parts, wanted.count * sizeof(mw_term *));
    wanted.ranges = copy_of(t, wanted.ranges, wanted.count * sizeof *wanted.ranges);
    wanted.id = t->count;
    mw_term *term = copy_of(t, &wanted, sizeof wanted);
    t->count++;
    add_to_bucket(t, term);
    return term;
}

void mw_terms_begin(mw_terms *t, mw_arena *arena) {
    *t = (mw_terms){.arena = arena};
    t->nothing = intern(t, (mw_term){.kind = MW_NOTHING});
    t->empty = intern(t, (mw_term){.kind = MW_EMPTY});
    t->any = mw_between(t, 0, MW_LAST_CHARACTER);
    t->all = mw_repeat(t, t->any, 0, MW_NO_MOST);
}

/* ---- Making terms ---- */

mw_term *mw_one_of(mw_terms *t, const mw_charset *set) {
    return set->count ? intern(t, (mw_term){MW_SET, .count = set->count, .ranges = set->at})
                      : t->nothing;
}

mw_term *mw_between(mw_terms *t, uint32_t first, uint32_t last) {
    return intern(t, (mw_term){MW_SET, .count = 1, .ranges = &(mw_characters){first, last}});
}

mw_term *mw_spelled(mw_terms *t, mw_text text) {
    mw_term *rest = t->empty;
    for (size_t at = text.length; at > 0; at -= mw_character_before(text, at).length) {
        uint32_t code = mw_character_before(text, at).code;
        rest = mw_then(t, mw_between(t, code, code), rest);
    }
    return rest;
}

mw_term *mw_then(mw_terms *t, mw_term *first, mw_term *second) {
    if (first == t->nothing || second == t->empty)
        return first;
    if (second == t->nothing || first == t->empty)
        return second;
    return intern(t, (mw_term){MW_THEN, .count = 2, .parts = (mw_term *[]){first, second}});
}

mw_term *mw_repeat(mw_terms *t, mw_term *item, size_t least, size_t most) {
    if (least > most || (item == t->nothing && least))
        return t->nothing;
    if (!most || item == t->nothing || item == t->empty)
        return t->empty;
    if (least == 1 && most == 1)
        return item;
    least = item->may_be_empty == MW_YES ? 0 : least;
    return intern(t, (mw_term){MW_REPEAT, least, most, 1, .parts = &item});
}

mw_term *mw_not(mw_terms *t, mw_term *term) {
    if (term == t->nothing || term == t->all)
        return term == t->all ? t->nothing : t->all;
    return term->kind == MW_NOT ? term->parts[0]
                                : intern(t, (mw_term){MW_NOT, .count = 1, .parts = &term});
}

mw_term *mw_ahead(mw_terms *t, mw_term *rest) {
    if (rest == t->nothing || rest == t->all)
        return rest == t->all ? t->empty : rest;
    return intern(t, (mw_term){MW_AHEAD, .count = 1, .parts = &rest});
}

mw_term *mw_at_start(mw_terms *t) {
    return intern(t, (mw_term){.kind = MW_START});
}

mw_term *mw_multiples(mw_terms *t, size_t divisor) {
    return intern(t, (mw_term){MW_MULTIPLE, .most = divisor});
}

/* ---- Unions and intersections, whose parts wait on the stack ---- */

/* Whether `a` plainly has all of `b`'s texts. Without this, the states of (\w+ ?){1,200} would list
 * every count of words that the text could be read as. */
static bool covers(const mw_term *a, const mw_term *b, size_t depth) {
    if (a == b || a->kind != b->kind || !depth)
        return a == b;
    if (a->kind == MW_REPEAT)
        return a->parts[0] == b->parts[0] && a->least <= b->least && a->most >= b->most;
    return a->kind == MW_THEN && covers(a->parts[0], b->parts[0], depth - 1) &&
           covers(a->parts[1], b->parts[1], depth - 1);
}

static int by_id(const void *left, const void *right) {
    size_t a = (*(mw_term *const *)left)->id, b = (*(mw_term *const *)right)->id;
    return (a > b) - (a < b);
}

static void push_part(mw_terms *t, mw_term_kind kind, mw_term *part) {
    for (size_t i = 0; part->kind == kind && i < part->count; i++)
        MW_ARENA_PUSH(t->arena, &t->stack, part->parts[i]);
    if (part->kind != kind && part != (kind == MW_EITHER ? t->nothing : t->all))
        MW_ARENA_PUSH(t->arena, &t->stack, part);
}

static mw_term *combine(mw_terms *t, mw_term_kind kind, size_t base) {
    mw_term *absorbing = kind == MW_EITHER ? t->all : t->nothing;
    size_t count = t->stack.count - base, kept = 0;
    if (!count)
        return mw_not(t, absorbing);
    mw_term **parts = t->stack.at + base;
    t->stack.count = base;
    qsort(parts, count, sizeof(mw_term *), by_id);
    for (size_t i = 0; i < count; i++) {
        bool is_spare = kept && parts[kept - 1] == parts[i];
        if (parts[i] == absorbing)
            return absorbing;
        for (size_t other = 0; kind == MW_EITHER && count <= FEW_PARTS && other < count; other++)
            is_spare |= parts[other] != parts[i] && covers(parts[other], parts[i], 4);
        if (!is_spare)
            parts[kept++] = parts[i];
    }
    return kept == 1 ? parts[0] : intern(t, (mw_term){kind, .count = kept, .parts = parts});
}

static mw_term *combine_all(mw_terms *t, mw_term_kind kind, mw_term *const *parts, size_t count) {
    size_t base = t->stack.count;
    for (size_t i = 0; i < count; i++)
        push_part(t, kind, parts[i]);
    return combine(t, kind, base);
}

mw_term *mw_either(mw_terms *t, mw_term *a, mw_term *b) {
    return combine_all(t, MW_EITHER, (mw_term *[]){a, b}, 2);
}

mw_term *mw_any_of(mw_terms *t, mw_term_list list) {
    return combine_all(t, MW_EITHER, list.at, list.count);
}

mw_term *mw_both(mw_terms *t, mw_term *a, mw_term *b) {
    return combine_all(t, MW_BOTH, (mw_term *[]){a, b}, 2);
}

/* ---- Derivatives ---- */

/* What the rest of the text must be, for the term to match none of it. */
static mw_term *condition_of(mw_terms *t, const mw_term *term, bool is_first) {
    if (term->may_be_empty != MW_TOO_SOON || term->kind == MW_START)
        return mw_may_end(term, is_first) ? t->all : t->nothing;
    if (term->kind == MW_AHEAD)
        return term->parts[0];
    mw_term_kind kind = term->kind == MW_EITHER ? MW_EITHER : MW_BOTH;
    size_t base = t->stack.count;
    for (size_t i = 0; i < term->count; i++)
        push_part(t, kind, condition_of(t, term->parts[i], is_first));
    return combine(t, kind, base);
}

bool mw_may_end(const mw_term *term, bool is_first) {
    if (term->may_be_empty != MW_TOO_SOON || term->kind == MW_START)
        return term->kind == MW_START ? is_first : term->may_be_empty == MW_YES;
    bool deciding = term->kind == MW_EITHER;
    for (size_t i = 0; i < term->count; i++)
        if (mw_may_end(term->parts[i], is_first) == deciding)
            return deciding != (term->kind == MW_NOT);
    return !deciding && term->kind != MW_NOT;
}

/* The character belongs to the first part; or that is empty, and it belongs to the second. */
static mw_term *derive_sequence(mw_terms *t, mw_term *term, uint32_t code, bool is_first) {
    mw_term *first = term->parts[0], *second = term->parts[1];
    mw_term *within = mw_then(t, mw_derive(t, first, code, is_first), second);
    if (first->may_be_empty == MW_NO)
        return within;
    mw_term *gate = mw_ahead(t, mw_derive(t, condition_of(t, first, is_first), code, is_first));
    return mw_either(t, within, mw_then(t, gate, mw_derive(t, second, code, is_first)));
}

static mw_term *derive(mw_terms *t, mw_term *term, uint32_t code, bool is_first) {
    size_t base = t->stack.count;
    switch (term->kind) {
    case MW_SET:
        for (size_t i = 0; i < term->count && code >= term->ranges[i].first; i++)
            if (code <= term->ranges[i].last)
                return t->empty;
        return t->nothing;
    case MW_THEN:
        return derive_sequence(t, term, code, is_first);
    case MW_REPEAT:
        return mw_then(t, mw_derive(t, term->parts[0], code, is_first),
                       mw_repeat(t, term->parts[0], term->least - (term->least > 0),
                                 term->most - (term->most != MW_NO_MOST)));
    case MW_EITHER:
    case MW_BOTH:
        for (size_t i = 0; i < term->count; i++)
            push_part(t, term->kind, mw_derive(t, term->parts[i], code, is_first));
        return combine(t, term->kind, base);
    case MW_NOT:
        return mw_not(t, mw_derive(t, term->parts[0], code, is_first));
    case MW_MULTIPLE:
        if (code < '0' || code > '9')
            return t->nothing;
        return intern(t, (mw_term){MW_MULTIPLE, (10 * term->least + code - '0') % term->most,
                                   .most = term->most});
    default:
        return t->nothing;
    }
}

mw_term *mw_derive(mw_terms *t, mw_term *term, uint32_t code, bool is_first) {
    uint32_t by = 2 * code + is_first;
    mw_arena_spend(t->arena, 1);
    if (term->derived && term->derived_by == by)
        return term->derived;
    if (++t->depth > DEEPEST)
        mw_arena_fail(t->arena, MW_ERROR_LIMIT, "a pattern has over %d optional parts in a row",
                      DEEPEST);
    term->derived = derive(t, term, code, is_first);
    term->derived_by = by;
    t->depth--;
    return term->derived;
}

mw_finding mw_term_matches(mw_terms *t, mw_term *term, mw_text text, bool whole) {
    t->depth = t->stack.count = 0; /* an earlier run may have been cut short */
    for (size_t at = 0; at < text.length && term != t->nothing && term != t->all;) {
        mw_character next = mw_character_at(text, at);
        term = mw_derive(t, term, next.code, at == 0);
        at += next.length;
    }
    if (!whole && term != t->nothing && term != t->all)
        return MW_TOO_SOON;
    return mw_may_end(term, !text.length) ? MW_YES : MW_NO;
}
