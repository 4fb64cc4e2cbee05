/* What dead ends have shown since the last checkpoint. A draw that a rule rejects goes back there,
 * and each token on its way is scaled by the share of its continuations that is still allowed:
 *
 *     kept(before the token) = P(any other token) + P(the token) * kept(after the token)
 *
 * The draw is then made afresh. Every path that is left has lost weight only by its own factor, so
 * at temperature 1 the first draw that stands is from the model given the rules. */
#ifndef MW_CORRECTIONS_H
#define MW_CORRECTIONS_H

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
} mw_correction;

typedef struct {
    MW_ARRAY(mw_tried) trail;
    MW_ARRAY(mw_correction) known; /* a token may have several, which multiply */
} mw_corrections;

void mw_corrections_release(mw_corrections *corrections);
void mw_correct_row(const mw_corrections *corrections, mw_key before, mw_logits logits);
bool mw_was_judged(const mw_corrections *corrections, mw_key before, mw_token token);
/* Leaves the row as it was. */
mw_tried mw_tried_from(const mw_row_loops *loops, mw_key before, mw_logits logits, mw_token token);
/* Notes that the row after the trail keeps only the share exp(`*kept`), and empties the trail.
 * `*kept` is then the same for the row before it. */
bool mw_correct_trail(mw_corrections *corrections, double *kept);

#endif
