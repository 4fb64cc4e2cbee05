#include "sample/loop_sets.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* maxps returns its second operand if either is NaN, so the running maximum goes second. */
AVX2 static inline __m256 lane_maxima(const float *block) {
    __m256 best = _mm256_set1_ps(-INFINITY);
#pragma GCC unroll 8
    for (size_t i = 0; i < MW_BLOCK; i += 8)
        best = _mm256_max_ps(_mm256_loadu_ps(block + i), best);
    return best;
}

AVX2 static inline __m256 fold_pair(const float *blocks) {
    __m256 a = lane_maxima(blocks), b = lane_maxima(blocks + MW_BLOCK);
    return _mm256_max_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
}

AVX2 static inline __m128 fold_halves(__m256 lanes) {
    return _mm_max_ps(_mm256_castps256_ps128(lanes), _mm256_extractf128_ps(lanes, 1));
}

/* Four blocks at a time share the shuffles that bring lanes together. */
AVX2 static void maxima(const float *values, size_t blocks, float *out) {
    size_t block = 0;
    for (; block + 4 <= blocks; block += 4) {
        __m256 ab = fold_pair(values + block * MW_BLOCK);
        __m256 cd = fold_pair(values + (block + 2) * MW_BLOCK);
        __m256 all =
            _mm256_max_ps(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xEE));
        _mm_storeu_ps(out + block, fold_halves(all));
    }
    for (; block < blocks; block++) {
        __m128 best = fold_halves(lane_maxima(values + block * MW_BLOCK));
        best = _mm_max_ps(best, _mm_movehl_ps(best, best));
        _mm_store_ss(out + block, _mm_max_ss(best, _mm_movehdup_ps(best)));
    }
}

AVX2 static uint64_t at_least(const float *block, float floor) {
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < MW_BLOCK; i += 8) {
        __m256 kept = _mm256_cmp_ps(_mm256_loadu_ps(block + i), _mm256_set1_ps(floor), _CMP_GE_OQ);
        mask |= (uint64_t)_mm256_movemask_ps(kept) << i;
    }
    return mask;
}

AVX2 static inline __m256 exp_f32(__m256 x) {
    static const float series[] = MW_F32_SERIES;
    __m256 shifted = x * MW_F32_LOG2E + MW_F32_ROUNDER, n = shifted - MW_F32_ROUNDER;
    __m256 r = x - n * MW_F32_LN2_HIGH - n * MW_F32_LN2_LOW, sum = _mm256_set1_ps(series[0]);
#pragma GCC unroll 8
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    __m256i exponent = _mm256_slli_epi32(_mm256_castps_si256(shifted), 23);
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sum), exponent));
}

AVX2 static float weigh(const float *block, float top, float scale, float floor, float *weights) {
    __m256 sum = _mm256_setzero_ps();
    for (size_t i = 0; i < MW_BLOCK; i += 8) {
        __m256 values = _mm256_loadu_ps(block + i), x = (values - top) * scale;
        __m256 kept = _mm256_and_ps(_mm256_cmp_ps(values, _mm256_set1_ps(floor), _CMP_GE_OQ),
                                    _mm256_cmp_ps(x, _mm256_set1_ps(MW_F32_LOWEST), _CMP_GE_OQ));
        __m256 weight = _mm256_and_ps(exp_f32(x), kept);
        _mm256_storeu_ps(weights + i, weight);
        sum += weight;
    }
    float lanes[8];
    _mm256_storeu_ps(lanes, sum);
    return mw_sum_of_8(lanes);
}

AVX2 static inline __m256d exp_f64(__m256d x) {
    static const double series[] = MW_F64_SERIES;
    __m256d shifted = x * MW_F64_LOG2E + MW_F64_ROUNDER, n = shifted - MW_F64_ROUNDER;
    __m256d r = x - n * MW_F64_LN2_HIGH - n * MW_F64_LN2_LOW, sum = _mm256_set1_pd(series[0]);
#pragma GCC unroll 16
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    __m256i exponent = _mm256_slli_epi64(_mm256_castpd_si256(shifted), 52);
    return _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(sum), exponent));
}

AVX2 static double weigh_f64(const double *values, size_t count, double top, double scale,
                             double *weights) {
    __m256d sum = _mm256_setzero_pd();
    for (size_t i = 0; i < count; i += 4) {
        __m256d x = (_mm256_loadu_pd(values + i) - top) * scale;
        __m256d kept = _mm256_cmp_pd(x, _mm256_set1_pd(MW_F64_LOWEST), _CMP_GE_OQ);
        __m256d weight = _mm256_and_pd(exp_f64(x), kept);
        _mm256_storeu_pd(weights + i, weight);
        sum += weight;
    }
    double lanes[4];
    _mm256_storeu_pd(lanes, sum);
    return mw_sum_of_4(lanes);
}

mw_row_loops mw_avx2_loops(void) {
    return (mw_row_loops){"avx2", maxima, at_least, weigh, weigh_f64};
}
#endif
