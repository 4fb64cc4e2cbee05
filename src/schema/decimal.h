/* Numbers as their decimal digits, so that nothing is rounded. */
#ifndef MW_DECIMAL_H
#define MW_DECIMAL_H

#include "base/base.h"

typedef struct {
    const char *digits; /* from the first that is not 0; a point may stand among them */
    long count;         /* through the last that is not 0; none for zero */
    long point;         /* how many come before that point */
    long exponent;      /* the first digit's power of ten */
    bool negative;
} mw_decimal;

/* From a number of JSON, whose text it borrows. */
mw_decimal mw_decimal_of(mw_text number);
/* The digit at this power of ten. */
int mw_digit_at(mw_decimal number, long power);
int mw_decimal_compare(mw_decimal a, mw_decimal b);

static inline long mw_lowest_power(mw_decimal number) {
    return number.exponent - number.count + 1;
}

static inline bool mw_is_whole(mw_decimal number) {
    return !number.count || mw_lowest_power(number) >= 0;
}

/* Its first `count` digits, at most 18, as a whole number. */
uint64_t mw_leading_digits(mw_decimal number, long count);
/* The divisor has 1 to 18 digits. */
bool mw_is_multiple(mw_decimal number, mw_decimal divisor);

#endif
