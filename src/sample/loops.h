/* This CPU's loops over a row, for any length. */
#ifndef MW_LOOPS_H
#define MW_LOOPS_H

#include "sample/loop_sets.h"

/* The best for this CPU. */
mw_row_loops mw_best_loops(void);

/* weigh_f64 for any count. */
double mw_weigh_doubles(const mw_row_loops *loops, const double *values, size_t count, double top,
                        double scale, double *weights);
/* log(sum(exp(values * scale))), where `top` is the largest value. */
double mw_log_sum(const mw_row_loops *loops, const double *values, size_t count, double top,
                  double scale);

#endif
