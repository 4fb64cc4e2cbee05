#include "schema/numbers.h"

/* Numbers have a length, so that a model cannot write digits for ever. */
enum {
    WHOLE_DIGITS = 20,
    FRACTION_DIGITS = 20,
    LARGEST_EXPONENT = 299,
    DOUBLE_DIGITS = 15,
    LARGEST_DIVISOR = 50 /* an automaton has as many states for each digit */
};

const char MW_NUMBER_LIMIT[] =
    "allows no value within our limit: a number has at most 20 digits on "
    "each side of the point, and an exponent up to 299";

bool mw_is_extreme(mw_bound bound) {
    return bound.is_set && bound.value.count &&
           (bound.value.exponent >= WHOLE_DIGITS ||
            mw_lowest_power(bound.value) < -FRACTION_DIGITS);
}

bool mw_bounds_cross(mw_bound low, mw_bound high) {
    if (!low.is_set || !high.is_set)
        return false;
    int order = mw_decimal_compare(low.value, high.value);
    return order > 0 || (order == 0 && (low.exclusive || high.exclusive));
}

mw_bound mw_tighter_bound(mw_bound a, mw_bound b, bool upper) {
    if (!a.is_set || !b.is_set)
        return a.is_set ? a : b;
    int order = mw_decimal_compare(a.value, b.value);
    if (order == 0)
        return a.exclusive ? a : b;
    return (order < 0) == upper ? a : b;
}

static mw_term *literal(mw_terms *t, const char *text) {
    return mw_spelled(t, (mw_text){text, strlen(text)});
}

static mw_term *optional(mw_terms *t, mw_term *term) {
    return mw_repeat(t, term, 0, 1);
}

static mw_term *digits(mw_terms *t, char last, long least, long most) {
    return mw_repeat(t, mw_between(t, '0', (uint32_t)last), (size_t)least, (size_t)most);
}

static mw_bound bound_at(mw_terms *t, uint64_t whole, long exponent) {
    const char *text = mw_arena_format(t->arena, "%llue%ld", (unsigned long long)whole, exponent);
    return (mw_bound){mw_decimal_of((mw_text){text, strlen(text)}), .is_set = true};
}

/* ---- Sizes, whose bounds are not negative ---- */

/* Digits up to `top`, from a place on. `last` is the lowest place that may be written. */
static mw_term *free_digits(mw_terms *t, long power, long last, char top) {
    if (power < -1)
        return digits(t, top, 0, MW_MAX(power - last + 1, 0));
    mw_term *fraction = optional(t, mw_then(t, literal(t, "."), digits(t, top, 1, -last)));
    return mw_then(t, digits(t, top, power + 1, power + 1), fraction);
}

static bool has_digits_from(mw_bound bound, long power) {
    return bound.value.count && mw_lowest_power(bound.value) <= power;
}

/* A bound is dropped once the digits so far have left it behind. */
static mw_term *digits_from(mw_terms *t, long power, long last, mw_bound low, mw_bound high) {
    const mw_bound none = {0};
    low.is_set &= low.exclusive || has_digits_from(low, power);
    if (!low.is_set && !high.is_set)
        return free_digits(t, power, last, '9');
    if (high.is_set && !has_digits_from(high, power))
        return low.is_set || high.exclusive ? t->nothing : free_digits(t, power, last, '0');
    mw_term *ending = power < 0 && !low.is_set ? t->empty : t->nothing, *ways = t->nothing;
    int first = low.is_set ? mw_digit_at(low.value, power) : 0;
    int final = high.is_set ? mw_digit_at(high.value, power) : 9;
    for (int digit = first, until; power >= last && digit <= final; digit = until + 1) {
        bool at_low = low.is_set && digit == first, at_high = high.is_set && digit == final;
        until = at_low || at_high ? digit : final - high.is_set;
        mw_term *rest = digits_from(t, power - 1, last, at_low ? low : none, at_high ? high : none);
        ways = mw_either(
            t, ways, mw_then(t, mw_between(t, '0' + (uint32_t)digit, '0' + (uint32_t)until), rest));
    }
    return mw_either(t, ending, power == -1 ? mw_then(t, literal(t, "."), ways) : ways);
}

static mw_term *plain_sizes(mw_terms *t, mw_bound low, mw_bound high, long last) {
    const mw_bound none = {0};
    long shortest = MW_MAX(low.value.exponent, 0);
    high.is_set &= high.value.exponent < WHOLE_DIGITS;
    long longest = high.is_set ? MW_MAX(high.value.exponent, 0) : WHOLE_DIGITS;
    if (shortest >= WHOLE_DIGITS || mw_bounds_cross(low, high))
        return t->nothing;
    if (shortest == longest)
        return digits_from(t, shortest, last, low, high);
    mw_term *between =
        mw_then(t, digits(t, '9', shortest + 1, longest - 1), free_digits(t, -1, last, '9'));
    mw_term *all = mw_either(t, digits_from(t, shortest, last, low, none),
                             mw_then(t, mw_between(t, '1', '9'), between));
    return high.is_set
               ? mw_either(t, all, digits_from(t, longest, last, bound_at(t, 1, longest), high))
               : all;
}

static mw_term *exponent_sizes(mw_terms *t, long low, long high) {
    if (low > high)
        return t->nothing;
    return mw_then(
        t, optional(t, literal(t, "0")),
        plain_sizes(t, bound_at(t, (uint64_t)low, 0), bound_at(t, (uint64_t)high, 0), 0));
}

/* One digit that is not 0, a fraction, and an exponent from `first` to `last`. */
static mw_term *with_exponents(mw_terms *t, mw_bound low, mw_bound high, long first, long last) {
    first = MW_MAX(first, -LARGEST_EXPONENT);
    last = MW_MIN(last, LARGEST_EXPONENT);
    low.value.exponent = high.value.exponent = 0;
    mw_term *exponents = mw_either(
        t, mw_then(t, optional(t, literal(t, "+")), exponent_sizes(t, MW_MAX(first, 0), last)),
        mw_then(t, literal(t, "-"), exponent_sizes(t, MW_MAX(-last, 1), -first)));
    return mw_then(t, digits_from(t, 0, -FRACTION_DIGITS, low, high),
                   mw_then(t, mw_either(t, literal(t, "e"), literal(t, "E")), exponents));
}

static mw_term *scientific_sizes(mw_terms *t, mw_bound low, mw_bound high) {
    const mw_bound none = {0}, one = bound_at(t, 1, 0);
    long first = low.value.count ? low.value.exponent : -LARGEST_EXPONENT - 1;
    long last = high.is_set ? high.value.exponent : LARGEST_EXPONENT + 1;
    if (mw_bounds_cross(low, high) || (high.is_set && !high.value.count))
        return t->nothing;
    if (first == last)
        return with_exponents(t, low, high, first, last);
    return mw_either(t, with_exponents(t, one, none, first + 1, last - 1),
                     mw_either(t, with_exponents(t, low, none, first, first),
                               with_exponents(t, one, high, last, last)));
}

/* A fraction is read as a double, which must not be rounded onto an exclusive bound. */
static mw_bound within(mw_terms *t, mw_bound bound, bool upper) {
    if (!bound.is_set || !bound.exclusive || !bound.value.count)
        return bound;
    uint64_t leading = mw_leading_digits(bound.value, DOUBLE_DIGITS);
    return bound_at(t, upper ? leading - 1 : leading + 1, bound.value.exponent - DOUBLE_DIGITS + 1);
}

static mw_term *sizes(mw_terms *t, mw_bound low, mw_bound high, bool whole) {
    if (high.is_set && high.value.negative)
        return t->nothing;
    if (whole)
        return plain_sizes(t, low, high, 0);
    low = within(t, low, false);
    high = within(t, high, true);
    return mw_either(t, plain_sizes(t, low, high, -FRACTION_DIGITS),
                     scientific_sizes(t, low, high));
}

static mw_bound negated(mw_bound bound) {
    bound.value.negative = !bound.value.negative && bound.value.count;
    return bound;
}

mw_term *mw_numbers_between(mw_terms *t, mw_bound low, mw_bound high, bool whole) {
    const mw_bound zero = {.is_set = true}, past_zero = {.is_set = true, .exclusive = true};
    mw_term *negative =
        sizes(t, mw_tighter_bound(negated(high), past_zero, false), negated(low), whole);
    return mw_either(t, sizes(t, mw_tighter_bound(low, zero, false), high, whole),
                     mw_then(t, literal(t, "-"), negative));
}

/* ---- Multiples ---- */

mw_term *mw_multiples_of(mw_terms *t, mw_decimal divisor, bool *is_exact) {
    uint64_t leading = mw_leading_digits(divisor, divisor.count);
    long zeros = MW_MAX(MW_MIN(mw_lowest_power(divisor), WHOLE_DIGITS), -FRACTION_DIGITS);
    mw_term *whole = digits(t, '9', 1, WHOLE_DIGITS), *fraction = t->empty;
    *is_exact = leading == 1 || (zeros >= 0 && leading <= LARGEST_DIVISOR);
    if (zeros >= 0) {
        if (*is_exact && leading > 1)
            whole = mw_multiples(t, leading);
        whole = mw_either(t, literal(t, "0"), mw_then(t, whole, digits(t, '0', zeros, zeros)));
    } else {
        fraction = digits(t, '9', 0, -zeros);
    }
    fraction =
        mw_then(t, literal(t, "."), mw_then(t, fraction, digits(t, '0', 0, FRACTION_DIGITS)));
    return mw_then(t, optional(t, literal(t, "-")), mw_then(t, whole, optional(t, fraction)));
}
