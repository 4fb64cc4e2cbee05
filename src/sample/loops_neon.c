#include "sample/loop_sets.h"

#if defined(__aarch64__)
#include <arm_neon.h>

/* A comparison passes over every NaN; FMAXNM would keep a signalling one. */
static inline float32x4_t larger(float32x4_t values, float32x4_t best) {
    return vbslq_f32(vcgtq_f32(values, best), values, best);
}

static void maxima(const float *values, size_t blocks, float *out) {
    for (size_t block = 0; block < blocks; block++, values += MW_BLOCK) {
        float32x4_t low = vdupq_n_f32(-INFINITY), high = low;
        for (size_t i = 0; i < MW_BLOCK; i += 8) {
            low = larger(vld1q_f32(values + i), low);
            high = larger(vld1q_f32(values + i + 4), high);
        }
        out[block] = vmaxvq_f32(vmaxq_f32(low, high));
    }
}

static uint64_t at_least(const float *block, float floor) {
    const uint32x4_t bits = {1, 2, 4, 8};
    uint64_t mask = 0;
    for (size_t i = 0; i < MW_BLOCK; i += 4) {
        uint32x4_t kept = vcgeq_f32(vld1q_f32(block + i), vdupq_n_f32(floor));
        mask |= (uint64_t)vaddvq_u32(vandq_u32(kept, bits)) << i;
    }
    return mask;
}

static inline uint32x4_t exp_f32_bits(float32x4_t x) {
    static const float series[] = MW_F32_SERIES;
    float32x4_t shifted = x * MW_F32_LOG2E + MW_F32_ROUNDER, n = shifted - MW_F32_ROUNDER;
    float32x4_t r = x - n * MW_F32_LN2_HIGH - n * MW_F32_LN2_LOW, sum = vdupq_n_f32(series[0]);
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    return vreinterpretq_u32_f32(sum) + vshlq_n_u32(vreinterpretq_u32_f32(shifted), 23);
}

static float weigh(const float *block, float top, float scale, float floor, float *weights) {
    float32x4_t sums[2] = {vdupq_n_f32(0), vdupq_n_f32(0)};
    for (size_t i = 0; i < MW_BLOCK; i += 4) {
        float32x4_t values = vld1q_f32(block + i), x = (values - top) * scale;
        uint32x4_t kept =
            vcgeq_f32(values, vdupq_n_f32(floor)) & vcgeq_f32(x, vdupq_n_f32(MW_F32_LOWEST));
        float32x4_t weight = vreinterpretq_f32_u32(exp_f32_bits(x) & kept);
        vst1q_f32(weights + i, weight);
        sums[i / 4 % 2] += weight;
    }
    float lanes[8];
    vst1q_f32(lanes, sums[0]);
    vst1q_f32(lanes + 4, sums[1]);
    return mw_sum_of_8(lanes);
}

static inline uint64x2_t exp_f64_bits(float64x2_t x) {
    static const double series[] = MW_F64_SERIES;
    float64x2_t shifted = x * MW_F64_LOG2E + MW_F64_ROUNDER, n = shifted - MW_F64_ROUNDER;
    float64x2_t r = x - n * MW_F64_LN2_HIGH - n * MW_F64_LN2_LOW, sum = vdupq_n_f64(series[0]);
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    return vreinterpretq_u64_f64(sum) + vshlq_n_u64(vreinterpretq_u64_f64(shifted), 52);
}

static double weigh_f64(const double *values, size_t count, double top, double scale,
                        double *weights) {
    float64x2_t sums[2] = {vdupq_n_f64(0), vdupq_n_f64(0)};
    for (size_t i = 0; i < count; i += 2) {
        float64x2_t x = (vld1q_f64(values + i) - top) * scale;
        uint64x2_t kept = vcgeq_f64(x, vdupq_n_f64(MW_F64_LOWEST));
        float64x2_t weight = vreinterpretq_f64_u64(exp_f64_bits(x) & kept);
        vst1q_f64(weights + i, weight);
        sums[i / 2 % 2] += weight;
    }
    double lanes[4];
    vst1q_f64(lanes, sums[0]);
    vst1q_f64(lanes + 2, sums[1]);
    return mw_sum_of_4(lanes);
}

mw_row_loops mw_neon_loops(void) {
    return (mw_row_loops){"neon", maxima, at_least, weigh, weigh_f64};
}
#endif
