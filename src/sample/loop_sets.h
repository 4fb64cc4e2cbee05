/* The loops that read a row. Every instruction set does the same operations in the same order,
 * without fused multiply-adds, so all give the same bits. The model's own arithmetic is in
 * src/kernels. */
#ifndef MW_LOOP_SETS_H
#define MW_LOOP_SETS_H

#include "base/base.h"

enum {
    MW_BLOCK = 64
};

typedef struct {
    const char *name;
    /* The maximum of each block, passing over NaN. */
    void (*maxima)(const float *values, size_t blocks, float *maxima);
    /* Bit i says that block[i] >= floor. */
    uint64_t (*at_least)(const float *block, float floor);
    /* weights[i] = exp((block[i] - top) * scale), or 0 under the floor. Returns their sum. */
    float (*weigh)(const float *block, float top, float scale, float floor, float *weights);
    /* The same in double precision and with no floor, for a multiple of 4 values. */
    double (*weigh_f64)(const double *values, size_t count, double top, double scale,
                        double *weights);
} mw_row_loops;

mw_row_loops mw_portable_loops(void);
mw_row_loops mw_avx2_loops(void);
mw_row_loops mw_neon_loops(void);

/* exp(x) = 2^n exp(r), where n = round(x / ln 2). Adding ROUNDER leaves n in the low bits, and
 * ln 2 is split so that n times its high part is exact. The Taylor series of exp(r), for
 * |r| <= ln 2 / 2, is cut where its error nears the type's rounding. Under LOWEST, 2^n would not
 * be a normal number, and the weight is 0. */
#define MW_F32_LOG2E 1.44269504F
#define MW_F32_LN2_HIGH 0.693359375F
#define MW_F32_LN2_LOW (-2.12194440e-4F)
#define MW_F32_ROUNDER 0x1.8p23F
#define MW_F32_LOWEST (-86.0F)
#define MW_F32_SERIES                                                                              \
    { 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F }
#define MW_F64_LOG2E 1.4426950408889634
#define MW_F64_LN2_HIGH 0x1.62e42feep-1
#define MW_F64_LN2_LOW 0x1.a39ef35793c76p-33
#define MW_F64_ROUNDER 0x1.8p52
#define MW_F64_LOWEST (-707.0)
#define MW_F64_SERIES                                                                              \
    {                                                                                              \
        1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,           \
            1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0                                            \
    }

static inline float mw_sum_of_8(const float *lanes) {
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

static inline double mw_sum_of_4(const double *lanes) {
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

#endif
