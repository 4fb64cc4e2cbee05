#include "schema/decimal.h"

static long read_exponent(const char *at, const char *end) {
    long exponent = 0, sign = 1;
    for (; at < end; at++)
        if (*at == '-')
            sign = -1;
        else if (*at >= '0' && *at <= '9')
            exponent = MW_MIN(10 * exponent + (*at - '0'), 100000000);
    return sign * exponent;
}

mw_decimal mw_decimal_of(mw_text number) {
    const char *end = number.bytes + number.length, *first = number.bytes, *past = first,
               *point = first;
    while (past < end && (*past | 0x20) != 'e')
        past++;
    while (point < past && *point != '.')
        point++;
    long exponent = read_exponent(past, end);
    while (first < past && (*first < '1' || *first > '9'))
        first++;
    while (past > first && (past[-1] == '0' || past[-1] == '.'))
        past--;
    if (first == past)
        return (mw_decimal){0};
    return (mw_decimal){.digits = first,
                        .count = past - first - (first < point && point < past),
                        .point = first < point ? point - first : past - first,
                        .exponent = exponent + (point - first) - (first < point),
                        .negative = *number.bytes == '-'};
}

int mw_digit_at(mw_decimal number, long power) {
    long index = number.exponent - power;
    return index >= 0 && index < number.count ? number.digits[index + (index >= number.point)] - '0'
                                              : 0;
}

int mw_decimal_compare(mw_decimal a, mw_decimal b) {
    int sign = a.negative ? -1 : a.count > 0, other = b.negative ? -1 : b.count > 0;
    if (sign != other)
        return sign > other ? 1 : -1;
    if (a.exponent != b.exponent)
        return a.exponent > b.exponent ? sign : -sign;
    for (long power = a.exponent; power >= MW_MIN(mw_lowest_power(a), mw_lowest_power(b)); power--)
        if (mw_digit_at(a, power) != mw_digit_at(b, power))
            return mw_digit_at(a, power) > mw_digit_at(b, power) ? sign : -sign;
    return 0;
}

uint64_t mw_leading_digits(mw_decimal number, long count) {
    uint64_t value = 0;
    for (long i = 0; i < count; i++)
        value = 10 * value + (uint64_t)mw_digit_at(number, number.exponent - i);
    return value;
}

/* Past 64 trailing zeros, the number has all the twos and fives that a divisor could ask for. */
bool mw_is_multiple(mw_decimal number, mw_decimal divisor) {
    uint64_t whole = mw_leading_digits(divisor, divisor.count), left = 0;
    if (!number.count || !whole || mw_lowest_power(number) < mw_lowest_power(divisor))
        return !number.count;
    long last = MW_MAX(mw_lowest_power(divisor), mw_lowest_power(number) - 64);
    for (long power = number.exponent; power >= last; power--)
        left = (10 * left + (uint64_t)mw_digit_at(number, power)) % whole;
    return !left;
}
