/* Regular languages over characters, with intersection, complement and lookahead. Equal terms are
 * one object. So a term's derivatives, the terms for what may follow each character, are the states
 * of its automaton (Brzozowski). */
#ifndef MW_TERMS_H
#define MW_TERMS_H

#include "grammar/charset.h"
#include "text/characters.h"

typedef enum {
    MW_NOTHING, /* no text */
    MW_EMPTY,   /* the empty text */
    MW_SET,
    MW_THEN,
    MW_REPEAT,
    MW_EITHER,
    MW_MULTIPLE, /* digits that make a multiple of `most`, after some that left `least` over */
    MW_START,    /* holds before the first character */
    MW_AHEAD,    /* holds where all the rest of the text fits its part */
    /* These two speak of all the rest too, so nothing may follow them. */
    MW_BOTH,
    MW_NOT
} mw_term_kind;

typedef struct mw_term mw_term;
struct mw_term {
    mw_term_kind kind;
    size_t least, most, count; /* of `parts` or `ranges` */
    mw_term *const *parts;
    const mw_characters *ranges;

    size_t id;
    uint64_t hash;
    mw_finding may_be_empty; /* MW_TOO_SOON if that depends on where it stands */
    bool is_plain;           /* GBNF can spell it as it is */
    mw_term *next;           /* in its bucket */
    mw_term *derived;        /* the last derivative, by `derived_by` */
    uint32_t derived_by;
    size_t automaton, state; /* the last that it was a state of */
    const char *rules[2];    /* that have been written for it: bare, and in JSON */
};

typedef MW_ARRAY(mw_term *) mw_term_list;

typedef struct {
    mw_arena *arena;
    mw_term_list buckets, stack;
    size_t count, depth, automata;
    mw_term *nothing, *empty, *any; /* the last is any one character */
    mw_term *all;
} mw_terms;

void mw_terms_begin(mw_terms *t, mw_arena *arena);

mw_term *mw_one_of(mw_terms *t, const mw_charset *set);
mw_term *mw_between(mw_terms *t, uint32_t first, uint32_t last);
mw_term *mw_spelled(mw_terms *t, mw_text text);
mw_term *mw_then(mw_terms *t, mw_term *first, mw_term *second);
mw_term *mw_repeat(mw_terms *t, mw_term *item, size_t least, size_t most);
mw_term *mw_either(mw_terms *t, mw_term *a, mw_term *b);
mw_term *mw_any_of(mw_terms *t, mw_term_list list);
mw_term *mw_both(mw_terms *t, mw_term *a, mw_term *b);
mw_term *mw_not(mw_terms *t, mw_term *term);
mw_term *mw_ahead(mw_terms *t, mw_term *rest);
mw_term *mw_at_start(mw_terms *t);
mw_term *mw_multiples(mw_terms *t, size_t divisor);

/* What may follow this character. `is_first` says that none came before. */
mw_term *mw_derive(mw_terms *t, mw_term *term, uint32_t code, bool is_first);
bool mw_may_end(const mw_term *term, bool is_first);
/* Of a text that is not `whole`: MW_TOO_SOON unless the rest cannot matter. */
mw_finding mw_term_matches(mw_terms *t, mw_term *term, mw_text text, bool whole);

#endif
