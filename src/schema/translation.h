/* What the parts of a schema's translation to GBNF share. Each set of demands on a value becomes
 * one rule, so a reference is only a name and may well be recursive. */
#ifndef MW_TRANSLATION_H
#define MW_TRANSLATION_H

#include "grammar/automaton.h"
#include "schema/normal_form.h"

typedef struct mw_translation mw_translation;
struct mw_translation {
    mw_schema *s;
    mw_normalizer normalizer;
    mw_writer out;       /* whole rules */
    size_t names;        /* that have been given out */
    size_t most_left;    /* the rules left0 to this one end a string within so many characters */
    size_t long_lengths; /* of strings, that are written as repeats */
    bool remembers_keys; /* a rule beside the grammar sees that no key comes twice */
    bool has_extreme_bound;
    /* The name of the rule for the values that meet these demands; NULL if there are none. */
    const char *(*rule_for)(mw_translation *t, mw_demands demands);
};

static inline const char *mw_any_value(mw_translation *t) {
    t->s->may_repeat_keys = true;
    return "value";
}

/* What a shape's values of one type are in GBNF. */
typedef struct {
    const char *items; /* NULL if there are none */
    bool is_loose;     /* it allows too much, even where the shape does not */
} mw_spelling_of;

/* ---- scalars.c ---- */

/* The texts that a shape's strings may be. */
mw_term *mw_strings_of(mw_translation *t, const mw_shape *shape);
mw_spelling_of mw_spell_strings(mw_translation *t, const mw_shape *shape);
mw_spelling_of mw_spell_numbers(mw_translation *t, const mw_shape *shape);
/* Those of the values that meet the demands. */
mw_spelling_of mw_spell_values(mw_translation *t, mw_json_list values, mw_demands demands);
/* Each starts inside a literal that has been opened. XGrammar follows each alternative by itself,
 * so many are written as a tree of their shared starts. It sorts them. */
void mw_write_alternatives(mw_writer *w, const char **literals, size_t count);
void mw_write_common_rules(mw_translation *t);

/* ---- arrays.c, objects.c ---- */

mw_spelling_of mw_spell_arrays(mw_translation *t, const mw_shape *shape);
mw_spelling_of mw_spell_objects(mw_translation *t, const mw_shape *shape);

/* A count that a grammar can repeat, less so many. */
size_t mw_count_less(size_t count, size_t taken);

#endif
