/* What dead ends have taught since the last checkpoint. A draw that a rule refuses goes back there,
 * and each token on its way is scaled by the share of its continuations that is not known to be
 * refused. The draw is then made afresh, so at temperature 1 it is from the model given that it is
 * not refused. Bans, biases under 0 and exact_rules all learn this way. */
#ifndef MW_LESSONS_H
#define MW_LESSONS_H

#include "rows/need.h"

/* A token that was drawn from the row after `before`. Both shares are logs. */
typedef struct {
    mw_key before;
    mw_token token;
    double own, others;
} mw_tried;

typedef struct {
    mw_key before;
    mw_token token; /* MW_NO_TOKEN says that the whole row has been judged */
    double log_factor;
    bool judged; /* the factor is the token's own, and not that of what follows it */
} mw_lesson;

typedef struct {
    MW_ARRAY(mw_tried) trail;
    MW_ARRAY(mw_lesson) learned; /* a token may have several, which multiply */
} mw_lessons;

void mw_lessons_release(mw_lessons *lessons);
void mw_lessons_scale_row(const mw_lessons *lessons, mw_key before, mw_logits logits);
bool mw_lessons_have_judged(const mw_lessons *lessons, mw_key before, mw_token token);
/* Leaves the row as it was. */
mw_tried mw_tried_from(const mw_kernels *kernels, mw_key before, mw_logits logits, mw_token token);
/* Learns that the row after the trail keeps only the share exp(`*kept`), and empties the trail.
 * `*kept` is then the same for the row before it. */
bool mw_lessons_learn(mw_lessons *lessons, double *kept);

#endif
