/* Plain C with one lane. It is slower than ggml, and is there to check the other sets, which must
 * give its very bits. */
#include "kernels/vectors.h"

enum {
    LANES = 1,
    TILE_VECTORS = 2,
    TILE_TOKENS = 1,
    SUM_VECTORS = 4,
    SUM_ROWS = 1,
    BYTE_OFFSET = 0,
    SIGNS_APART = 0,
    NARROW_SUMS = 0
};

typedef float vf;
typedef uint32_t vi __attribute__((may_alias));

INLINE vf splat(float value) {
    return value;
}

INLINE vi splat_word(uint32_t word) {
    return word;
}

INLINE vi bits_of(vf values) {
    vi word;
    memcpy(&word, &values, sizeof word);
    return word;
}

INLINE vf from_bits(vi words) {
    vf value;
    memcpy(&value, &words, sizeof value);
    return value;
}

INLINE vi in_register(vi words) {
    return words;
}

INLINE vi load_halves(const void *halves) {
    uint16_t half;
    memcpy(&half, halves, sizeof half);
    return half;
}

INLINE vi look_up(const int8_t table[16], vi indices) {
    vi entries = 0;
    EACH (i, 4)
        entries |= (vi)(uint8_t)table[indices >> 8 * i & 15] << 8 * i;
    return entries;
}

INLINE vf widen(const void *halves) {
    vi half = load_halves(halves), rest = (half & 0x7FFFU) << 13;
    vf magnitude = rest >= 0x0F800000U ? from_bits(rest | 0x7F800000U) : from_bits(rest) * 0x1p112F;
    return half & 0x8000U ? -magnitude : magnitude;
}

INLINE vf multiply_add(vf a, vf b, vf sum) {
    return fmaf(a, b, sum);
}

INLINE vf larger(vf a, vf b) {
    return a > b ? a : b;
}

INLINE vi larger_word(vi a, vi b) {
    return a > b ? a : b;
}

INLINE uint32_t largest_word(vi words) {
    return words;
}

INLINE uint32_t word_sum(vi words) {
    return words;
}

INLINE vf to_float(vi words) {
    return (float)(int32_t)words;
}

INLINE vi to_nearest(vf values) {
    return (vi)lrintf(values);
}

INLINE void store_bytes(int8_t *bytes, vi words) {
    *bytes = (int8_t)words;
}

INLINE vf hide_unless(vi seen, vf scores) {
    return seen ? scores : -INFINITY;
}

INLINE void transpose(vf square[LANES]) {
    (void)square;
}

INLINE vi dot_bytes(vi sums, vi weights, vi inputs) {
    EACH (i, 4)
        sums += (vi)((int8_t)(weights >> 8 * i) * (int8_t)(inputs >> 8 * i));
    return sums;
}

INLINE vi dot_halves(vi sums, vi a, vi b) {
    return sums + (vi)((int16_t)a * (int16_t)b) + (vi)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

#include "kernels/wide_sums.h"

#include "kernels/algorithms.h"

const mw_cpu_kernels mw_portable_cpu_kernels = KERNELS_NAMED("portable");
