/* Draws from a row of floats after reading it once. The maximum of each block of 64 bounds the
 * block's mass, so only the few blocks that a draw lands in are ever exponentiated. */
#ifndef MW_BLOCKS_H
#define MW_BLOCKS_H

#include "sample/candidates.h"

typedef struct {
    const mw_row_loops *loops;
    size_t whole, count, groups; /* whole blocks, all blocks, and groups of 64 blocks */
    const float *row;
    float last[MW_BLOCK]; /* the row's ragged end, padded with -inf */
    float *maxima, *group_maxima, top;

    float scale, floor;
    float *bounds;        /* on each block's mean weight */
    double *group_bounds; /* their sums */
    uint64_t *exact;      /* for each group, the blocks whose bound is the true mean */
    double exact_sum;     /* of those bounds */
} mw_blocks;

bool mw_blocks_init(mw_blocks *blocks, const mw_row_loops *loops, size_t size);
void mw_blocks_release(mw_blocks *blocks);
/* Reads the row, which must outlive the calls below, and sets `top`. They need it finite. */
void mw_blocks_scan(mw_blocks *blocks, const float *row, size_t size);
mw_token mw_blocks_argmax(const mw_blocks *blocks);
/* Lists the top k tokens and perhaps a few more; with k of 0, all. */
void mw_blocks_gather(const mw_blocks *blocks, size_t k, mw_candidates *list);
/* Temperature, min-p and top-p. MW_NO_TOKEN if top-p kept rejecting: use a list instead. */
mw_token mw_blocks_draw(mw_blocks *blocks, const mw_settings *settings, mw_random *random);

#endif
