#include "sample/loops.h"

mw_row_loops mw_best_loops(void) {
#if defined(__x86_64__)
    /* This also checks that the operating system saves the wide registers. */
    return __builtin_cpu_supports("avx2") ? mw_avx2_loops() : mw_portable_loops();
#elif defined(__aarch64__)
    return mw_neon_loops();
#else
    return mw_portable_loops();
#endif
}

const char *mw_kernels_name(void) {
    return mw_best_loops().name;
}

double mw_weigh_doubles(const mw_row_loops *loops, const double *values, size_t count, double top,
                        double scale, double *weights) {
    size_t rest = count % 4, whole = count - rest;
    double sum = loops->weigh_f64(values, whole, top, scale, weights);
    if (rest) {
        double last[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
        memcpy(last, values + whole, rest * sizeof *last);
        sum += loops->weigh_f64(last, 4, top, scale, last);
        memcpy(weights + whole, last, rest * sizeof *last);
    }
    return sum;
}

double mw_log_sum(const mw_row_loops *loops, const double *values, size_t count, double top,
                  double scale) {
    double weights[512], sum = 0;
    if (top == -INFINITY)
        return top;
    for (size_t at = 0; at < count; at += MW_COUNT(weights))
        sum += mw_weigh_doubles(loops, values + at, MW_MIN(count - at, MW_COUNT(weights)), top,
                                scale, weights);
    return top * scale + log(sum);
}
