/* The ways to write the numbers between two bounds, or the multiples of one. */
#ifndef MW_NUMBERS_H
#define MW_NUMBERS_H

#include "grammar/terms.h"
#include "schema/decimal.h"

typedef struct {
    mw_decimal value;
    bool is_set, exclusive;
} mw_bound;

/* Whether no number lies between them. */
bool mw_bounds_cross(mw_bound low, mw_bound high);
mw_bound mw_tighter_bound(mw_bound a, mw_bound b, bool upper);
mw_term *mw_numbers_between(mw_terms *t, mw_bound low, mw_bound high, bool whole);
/* They have no exponent. Unless `*is_exact`, it also has some numbers that are no multiples. */
mw_term *mw_multiples_of(mw_terms *t, mw_decimal divisor, bool *is_exact);
/* Whether the numbers next to it may be too long to write; and a refusal that says so. */
bool mw_is_extreme(mw_bound bound);
extern const char MW_NUMBER_LIMIT[];

#endif
