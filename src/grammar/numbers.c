#include "grammar/numbers.h"

enum {
    POINT = MW_WHOLE_DIGITS,
    DIGITS = MW_WHOLE_DIGITS + MW_FRACTION_DIGITS,
    DOUBLE_DIGITS = 15 /* more could be rounded onto an exclusive bound when they are read */
};

/* ---- Bounds ---- */

mw_bound mw_widest_bound(bool upper) {
    mw_bound bound = {.negative = !upper};
    memset(bound.digits, 9, POINT);
    return bound;
}

static size_t first_nonzero(const mw_bound *bound, size_t from) {
    while (from < DIGITS && !bound->digits[from])
        from++;
    return from;
}

static long read_exponent(const char *at, const char *end) {
    long exponent = 0, sign = 1;
    for (; at < end; at++)
        if (*at == '-')
            sign = -1;
        else if (*at >= '0' && *at <= '9')
            exponent = MW_MIN(10 * exponent + (*at - '0'), 1000000);
    return sign * exponent;
}

static mw_bound read_bound(mw_text number, bool upper, bool exclusive) {
    mw_bound bound = {.negative = number.bytes[0] == '-'};
    const char *start = number.bytes + bound.negative, *end = number.bytes + number.length;
    const char *point = start, *past = start;
    while (past < end && (*past | 0x20) != 'e')
        past++;
    while (point < past && *point != '.')
        point++;
    long place = POINT - (point - start) - read_exponent(past, end);
    bool huge = false, cut = false;
    for (const char *at = start; at < past; place += *at++ != '.') {
        if (*at == '.' || *at == '0')
            continue;
        huge |= place < 0;
        cut |= place >= DIGITS;
        if (place >= 0 && place < DIGITS)
            bound.digits[place] = (char)(*at - '0');
    }
    if (huge)
        memset(bound.digits, 9, DIGITS);
    /* What was lost lies further from zero, so the rest is on the bound's one side or the other. */
    bound.exclusive = huge || cut ? upper == bound.negative : exclusive;
    bound.negative &= first_nonzero(&bound, 0) < DIGITS;
    return bound;
}

static int compare(const mw_bound *a, const mw_bound *b) {
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    return a->negative ? memcmp(b->digits, a->digits, DIGITS)
                       : memcmp(a->digits, b->digits, DIGITS);
}

void mw_bound_tighten(mw_bound *bound, bool upper, mw_text number, bool exclusive) {
    mw_bound given = read_bound(number, upper, exclusive);
    int inward = upper ? compare(bound, &given) : compare(&given, bound);
    if (inward > 0 || (inward == 0 && given.exclusive))
        *bound = given;
}

/* ---- Digits ---- */

typedef struct {
    mw_writer *out;
    size_t end; /* of the digits that may be written */
} spelling;

static void write_free_digits(const spelling *s, size_t at) {
    if (at < POINT)
        mw_write(s->out, " [0-9]{%zu}", POINT - at);
    if (at <= POINT && s->end > POINT)
        mw_write(s->out, " (\".\" [0-9]{1,%zu})?", s->end - POINT);
    else if (at > POINT && s->end > at)
        mw_write(s->out, " [0-9]{0,%zu}", s->end - at);
}

static bool write_from(const spelling *s, size_t at, const mw_bound *low, const mw_bound *high);

/* One alternative: any of these digits, and then the rest. Returns whether there is now any. */
static bool add_digits(const spelling *s, size_t at, int first, int last, const mw_bound *low,
                       const mw_bound *high, bool any) {
    size_t start = s->out->text->count;
    if (first > last)
        return any;
    mw_write(s->out, "%s%s[%d-%d]", any ? " | " : "", at == POINT ? "\".\" " : "", first, last);
    if (write_from(s, at + 1, low, high))
        return true;
    s->out->text->count = start;
    return any;
}

/* The digits from `at` on. A bound is NULL once those before have left it behind. */
static bool write_from(const spelling *s, size_t at, const mw_bound *low, const mw_bound *high) {
    if (low && !low->exclusive && first_nonzero(low, at) == DIGITS)
        low = NULL;
    if (!low && !high) {
        write_free_digits(s, at);
        return true;
    }
    bool any = at >= POINT && !low && (!high->exclusive || first_nonzero(high, at) < DIGITS);
    mw_write(s->out, any ? " (\"\"" : " (");
    int first = low && at < s->end ? low->digits[at] : 0;
    int last = high && at < s->end ? high->digits[at] : 9;
    if (at < s->end && low && high && first == last) {
        any = add_digits(s, at, first, last, low, high, any);
    } else if (at < s->end && first <= last) {
        any = low ? add_digits(s, at, first, first, low, NULL, any) : any;
        any = add_digits(s, at, first + (low != NULL), last - (high != NULL), NULL, NULL, any);
        any = high ? add_digits(s, at, last, last, NULL, high, any) : any;
    }
    mw_write(s->out, ")");
    return any;
}

static size_t last_digit(const mw_bound *bound) {
    size_t end = DIGITS;
    while (end > POINT && !bound->digits[end - 1])
        end--;
    return end;
}

/* The sizes between two bounds, with one alternative for each number of whole digits. */
static bool add_sizes(mw_bound low, mw_bound high, bool whole, mw_writer *w, const char *sign,
                      bool any) {
    size_t shortest = MW_MIN(first_nonzero(&low, 0), (size_t)POINT - 1);
    size_t longest = MW_MIN(first_nonzero(&high, 0), (size_t)POINT - 1);
    size_t needed = MW_MAX(last_digit(&low), last_digit(&high));
    for (size_t at = shortest + 1; at-- > longest;) {
        size_t usual = MW_MIN(at + DOUBLE_DIGITS, (size_t)POINT + DOUBLE_DIGITS / 2);
        spelling s = {w, whole ? POINT : MW_MAX(needed, usual)};
        mw_bound round = {0};
        round.digits[at] = 1;
        size_t start = w->text->count;
        mw_write(w, "%s\"%s\"", any ? " | " : "", sign);
        if (write_from(&s, at, at == shortest ? &low : &round, at == longest ? &high : NULL))
            any = true;
        else
            w->text->count = start;
    }
    return any;
}

bool mw_numbers_write(mw_bound low, mw_bound high, bool whole, mw_writer *w) {
    const mw_bound zero = {0}, past_zero = {.exclusive = true};
    bool any = false;
    if (compare(&low, &high) > 0)
        return false;
    mw_write(w, "(");
    if (!high.negative)
        any = add_sizes(low.negative ? zero : low, high, whole, w, "", any);
    if (low.negative)
        any = add_sizes(high.negative ? high : past_zero, low, whole, w, "-", any);
    mw_write(w, ")");
    return any;
}
