/* A term as rules of GBNF. */
#ifndef MW_AUTOMATON_H
#define MW_AUTOMATON_H

#include "grammar/terms.h"

typedef struct {
    const char *name;  /* NULL if nothing was written */
    bool is_too_large; /* and not that it has no text */
} mw_term_rule;

/* Writes a rule for each state of the term's automaton, so XGrammar never follows two readings of a
 * text. If the states are too many, a plain term is spelled out instead. With `in_json`, the text
 * is a JSON string's inside and its closing quote, and the rules `rest` and `escaped` must exist.
 */
mw_term_rule mw_write_automaton(mw_terms *t, mw_term *term, bool in_json, mw_writer *out);
/* Spells out a plain term, in one rule. */
mw_term_rule mw_write_term(mw_terms *t, mw_term *term, bool in_json, mw_writer *out);
/* True too if its states are too many to tell. */
bool mw_has_text(mw_terms *t, mw_term *term);

#endif
