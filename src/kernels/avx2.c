/* AVX2 with FMA and F16C. */
#include "kernels/vectors.h"

#ifdef __x86_64__
#include "kernels/avx_256.h"

enum {
    BYTE_OFFSET = 0,
    SIGNS_APART = 1,
    NARROW_SUMS = 1
};

/* Without in_register, the compiler reorders these sums and runs out of registers. */
INLINE vi dot_halves(vi sums, vi a, vi b) {
    return in_register(sums + (vi)_mm256_madd_epi16((__m256i)a, (__m256i)b));
}

INLINE vi add_small(vi sums, vi small) {
    return dot_halves(sums, small, splat_word(0x00010001));
}

/* A pair of products is at most 2 * 128 * 127, which 16 bits hold. */
INLINE vi dot_bytes(vi sums, vi weights, vi inputs) {
    return add_small(sums, (vi)_mm256_maddubs_epi16((__m256i)inputs, (__m256i)weights));
}

INLINE vi dot_small(vi sums, vi weights, vi inputs) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)weights, (__m256i)inputs);
    return in_register((vi)_mm256_add_epi16((__m256i)sums, pairs));
}

/* In both halves of each word, so that adding those applies it for nothing. */
INLINE vi scale_at(vi bytes, size_t index) {
    const vi words = {0, 4, 8, 12, 0, 4, 8, 12};
    vi everywhere = (words + (uint32_t)index) * 0x01010101U;
    return (vi)_mm256_srai_epi16(_mm256_shuffle_epi8((__m256i)bytes, (__m256i)everywhere), 8);
}

INLINE vi add_scaled(vi sums, vi small, vi scales) {
    return dot_halves(sums, small, scales);
}

#include "kernels/algorithms.h"

const mw_cpu_kernels mw_avx2_cpu_kernels = KERNELS_NAMED("avx2");

#endif
