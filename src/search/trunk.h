/* Finds the tokens of a prompt that no continuation would change. */
#ifndef MW_TRUNK_H
#define MW_TRUNK_H

#include "rows/work.h"

/* The witnesses' tokens from index `start` of the prompt on, each run ended by MW_NO_TOKEN. */
typedef struct {
    mw_tokens paths;
    size_t start;
} mw_witnesses;

/* Sets `trunk` to a count of the prompt's tokens, no lower than `floor`. */
mw_status mw_settle_trunk(const mw_work *work, const mw_tokens *prompt, size_t floor, size_t *trunk,
                          mw_witnesses *witnesses);

#endif
