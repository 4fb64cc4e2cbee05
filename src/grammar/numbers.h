/* The numbers between two bounds, as GBNF. All is done on decimal digits, so nothing is rounded. */
#ifndef MW_NUMBERS_H
#define MW_NUMBERS_H

#include "grammar/writer.h"

enum {
    MW_WHOLE_DIGITS = 20,
    MW_FRACTION_DIGITS = 20
};

typedef struct {
    char digits[MW_WHOLE_DIGITS + MW_FRACTION_DIGITS]; /* of its size, each from 0 to 9 */
    bool negative, exclusive;
} mw_bound;

/* The widest that a lower or an upper bound can be. */
mw_bound mw_widest_bound(bool upper);
/* Tightens a bound by a JSON number. Digits that it has no room for only make it tighter. */
void mw_bound_tighten(mw_bound *bound, bool upper, mw_text number, bool exclusive);
/* Writes one item; false if no number lies between the bounds. */
bool mw_numbers_write(mw_bound low, mw_bound high, bool whole, mw_writer *w);

#endif
