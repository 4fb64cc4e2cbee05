/* AVX-512 with VNNI. */
#include "kernels/vectors.h"

#ifdef __x86_64__
#include <immintrin.h>

enum {
    LANES = 16,
    TILE_VECTORS = 2,
    TILE_TOKENS = 6,
    SUM_VECTORS = 4,
    SUM_ROWS = 6,
    BYTE_OFFSET = 128,
    SIGNS_APART = 0,
    NARROW_SUMS = 0
};

typedef float vf __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE vf splat(float value) {
    return _mm512_set1_ps(value);
}

INLINE vi splat_word(uint32_t word) {
    return (vi)_mm512_set1_epi32((int)word);
}

INLINE vi in_register(vi words) {
#ifdef __AVX512F__ /* which tests that emulate this set lack */
    __asm__("" : "+v"(words));
#endif
    return words;
}

INLINE vi load_halves(const void *halves) {
    return (vi)_mm512_cvtepu16_epi32(_mm256_loadu_si256(halves));
}

INLINE vi look_up(const int8_t table[16], vi indices) {
    __m512i all = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table));
    return (vi)_mm512_shuffle_epi8(all, (__m512i)indices);
}

INLINE vf widen(const void *halves) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(halves));
}

INLINE vf multiply_add(vf a, vf b, vf sum) {
    return _mm512_fmadd_ps(a, b, sum);
}

INLINE vf larger(vf a, vf b) {
    return _mm512_max_ps(a, b);
}

INLINE vi larger_word(vi a, vi b) {
    return (vi)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

INLINE uint32_t largest_word(vi words) {
    return _mm512_reduce_max_epu32((__m512i)words);
}

INLINE uint32_t word_sum(vi words) {
    __m256i eight = _mm256_add_epi32(_mm512_castsi512_si256((__m512i)words),
                                     _mm512_extracti64x4_epi64((__m512i)words, 1));
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_add_epi32(four, _mm_shuffle_epi32(four, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32(two, 0xB1)));
}

INLINE vf to_float(vi words) {
    return _mm512_cvtepi32_ps((__m512i)words);
}

INLINE vi to_nearest(vf values) {
    return (vi)_mm512_cvtps_epi32(values);
}

INLINE vi bits_of(vf values) {
    return (vi)values;
}

INLINE vf from_bits(vi words) {
    return (vf)words;
}

INLINE void store_bytes(int8_t *bytes, vi words) {
    _mm_storeu_si128((void *)bytes, _mm512_cvtepi32_epi8((__m512i)words));
}

INLINE vf hide_unless(vi seen, vf scores) {
    return _mm512_mask_mov_ps(splat(-INFINITY),
                              _mm512_test_epi32_mask((__m512i)seen, (__m512i)seen), scores);
}

/* Each round of interleaving moves one bit of the index from rows to lanes. */
INLINE void transpose(vf square[LANES]) {
    const vi low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    EACH (round, 4) {
        vf next[LANES];
        EACH (i, LANES)
            next[i] = _mm512_permutex2var_ps(square[i / 2], (__m512i)(low + (uint32_t)(i % 2 * 8)),
                                             square[i / 2 + 8]);
        EACH (i, LANES)
            square[i] = next[i];
    }
}

INLINE vi dot_bytes(vi sums, vi weights, vi inputs) {
    return (vi)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)weights, (__m512i)inputs);
}

INLINE vi dot_halves(vi sums, vi a, vi b) {
    return (vi)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

#include "kernels/wide_sums.h"

#include "kernels/algorithms.h"

const mw_cpu_kernels mw_avx512_cpu_kernels = KERNELS_NAMED("avx512");

#endif
