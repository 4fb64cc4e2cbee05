/* The model, the repeats and the known names as one model. A question sees only its rows, so the
 * search stays exact for it, and confidence stays a probability. The cache keeps the model's own
 * rows, so a change to the project costs no pass. */
#ifndef MW_MIXTURE_H
#define MW_MIXTURE_H

#include "project/sources.h"

typedef struct mw_mixture mw_mixture;

/* A prompt's tokens, of which the first `trunk` are settled, and the bytes after those. */
typedef struct {
    const mw_tokens *ids;
    size_t trunk;
    mw_text tail;
} mw_cursor;

/* Puts itself into the workspace, unless there is nothing to mix. It borrows all the rest. */
mw_status mw_mixture_begin(mw_workspace *work, const mw_sources *sources, mw_cursor cursor,
                           mw_mixture **mixture);
void mw_mixture_free(mw_mixture *mixture);

#endif
