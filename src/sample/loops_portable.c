#include "sample/loop_sets.h"

static void maxima(const float *values, size_t blocks, float *out) {
    for (size_t block = 0; block < blocks; block++, values += MW_BLOCK) {
        float best = -INFINITY;
        for (size_t i = 0; i < MW_BLOCK; i++)
            best = values[i] > best ? values[i] : best;
        out[block] = best;
    }
}

static uint64_t at_least(const float *block, float floor) {
    uint64_t mask = 0;
    for (size_t i = 0; i < MW_BLOCK; i++)
        mask |= (uint64_t)(block[i] >= floor) << i;
    return mask;
}

static float exp_f32(float x) {
    static const float series[] = MW_F32_SERIES;
    float shifted = x * MW_F32_LOG2E + MW_F32_ROUNDER, n = shifted - MW_F32_ROUNDER;
    float r = x - n * MW_F32_LN2_HIGH - n * MW_F32_LN2_LOW, sum = series[0];
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    uint32_t bits, exponent;
    memcpy(&bits, &sum, sizeof bits);
    memcpy(&exponent, &shifted, sizeof exponent);
    bits += exponent << 23;
    memcpy(&sum, &bits, sizeof sum);
    return sum;
}

static float weigh(const float *block, float top, float scale, float floor, float *weights) {
    float lanes[8] = {0};
    for (size_t i = 0; i < MW_BLOCK; i++) {
        float x = (block[i] - top) * scale;
        weights[i] = block[i] >= floor && x >= MW_F32_LOWEST ? exp_f32(x) : 0;
        lanes[i % 8] += weights[i];
    }
    return mw_sum_of_8(lanes);
}

static double exp_f64(double x) {
    static const double series[] = MW_F64_SERIES;
    double shifted = x * MW_F64_LOG2E + MW_F64_ROUNDER, n = shifted - MW_F64_ROUNDER;
    double r = x - n * MW_F64_LN2_HIGH - n * MW_F64_LN2_LOW, sum = series[0];
    for (size_t i = 1; i < MW_COUNT(series); i++)
        sum = sum * r + series[i];
    uint64_t bits, exponent;
    memcpy(&bits, &sum, sizeof bits);
    memcpy(&exponent, &shifted, sizeof exponent);
    bits += exponent << 52;
    memcpy(&sum, &bits, sizeof sum);
    return sum;
}

static double weigh_f64(const double *values, size_t count, double top, double scale,
                        double *weights) {
    double lanes[4] = {0};
    for (size_t i = 0; i < count; i++) {
        double x = (values[i] - top) * scale;
        weights[i] = x >= MW_F64_LOWEST ? exp_f64(x) : 0;
        lanes[i % 4] += weights[i];
    }
    return mw_sum_of_4(lanes);
}

mw_row_loops mw_portable_loops(void) {
    return (mw_row_loops){"portable", maxima, at_least, weigh, weigh_f64};
}
