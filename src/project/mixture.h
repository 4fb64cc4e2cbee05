/* The model, the repeats and the known names as one model. A question sees only its rows, so the
 * search stays exact for it, and confidence stays a probability. The cache keeps the model's own
 * rows, so a change to the project costs no pass. */
#ifndef MW_MIXTURE_H
#define MW_MIXTURE_H

#include "project/name_rows.h"

typedef struct mw_mixture mw_mixture;

/* Stacks its two sources on the work's rows, unless there is nothing to mix. It borrows the rest.
 */
mw_status mw_mixture_begin(mw_work *work, const mw_sources *sources, mw_cursor cursor,
                           mw_mixture **mixture);
void mw_mixture_free(mw_mixture *mixture);

#endif
