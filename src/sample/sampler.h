/* One row to one token. */
#ifndef MW_SAMPLER_H
#define MW_SAMPLER_H

#include "sample/blocks.h"
#include "sample/edits.h"
#include "text/vocab.h"

struct mw_sampler {
    mw_row_loops loops;
    size_t size;
    void *copy; /* room for a row of doubles */
    uint32_t *counts;
    mw_blocks blocks;
    mw_candidates list;
};

/* The row after bias, penalties and the hook. It is the caller's own row if nothing changes it
 * and `writable` is false, and otherwise holds until the sampler's next edit. */
mw_status mw_sampler_edit(mw_sampler *sampler, const mw_settings *settings, mw_row row,
                          mw_history history, bool writable, mw_logits *logits, mw_error *error);

typedef struct {
    mw_random random;
    mw_row noise;          /* replaces `random` if it has data */
    const mw_vocab *vocab; /* for the infill sampler, which may choose MW_NO_TOKEN to end */
} mw_chance;

mw_status mw_sampler_pick(mw_sampler *sampler, const mw_settings *settings, mw_logits logits,
                          mw_chance chance, mw_token *token, mw_error *error);
/* Writes the log-probability with which each token would be picked. */
mw_status mw_sampler_spread(mw_sampler *sampler, const mw_settings *settings, mw_logits logits,
                            double *logprobs, mw_error *error);
/* Leaves the k likeliest tokens in the sampler's list, best first. The row must be finite. */
void mw_sampler_rank(mw_sampler *sampler, mw_logits logits, size_t k);

#endif
