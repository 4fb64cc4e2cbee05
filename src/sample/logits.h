/* A row in the two forms that the core computes with: packed floats or packed doubles. */
#ifndef MW_LOGITS_H
#define MW_LOGITS_H

#include "sample/loops.h"

typedef struct {
    void *data;
    size_t count;
    bool wide; /* doubles */
} mw_logits;

/* NaN reads as -inf. */
static inline double mw_logit(mw_logits logits, size_t id) {
    double value = logits.wide ? ((double *)logits.data)[id] : ((float *)logits.data)[id];
    return isnan(value) ? -INFINITY : value;
}

static inline void mw_set_logit(mw_logits logits, size_t id, double value) {
    if (logits.wide)
        ((double *)logits.data)[id] = value;
    else
        ((float *)logits.data)[id] = (float)value;
}

static inline void mw_add_to_logit(mw_logits logits, size_t id, double change) {
    mw_set_logit(logits, id, mw_logit(logits, id) + change);
}

static inline mw_row mw_as_row(mw_logits logits) {
    return (mw_row){logits.data, logits.wide ? MW_F64 : MW_F32, 1};
}

mw_status mw_check_row(mw_row row, mw_error *error);
double mw_row_value(mw_row row, size_t index);
void mw_logits_fill(mw_logits logits, mw_row row);
double mw_logits_max(const mw_row_loops *loops, mw_logits logits);
/* Rewrites a row that holds +inf so that those tokens share all the probability. */
void mw_logits_share_infinity(mw_logits logits);
/* The log of softmax's denominator, in double precision. */
double mw_logits_log_total(const mw_row_loops *loops, mw_logits logits, double top);
/* The same where the maximum is not at hand; -INFINITY if no logit is finite. */
double mw_logits_mass(const mw_row_loops *loops, mw_logits logits);
mw_status mw_no_usable_logit(mw_error *error);

#endif
