/* The log-probabilities of given tokens, read a pass of rows at a time. */
#ifndef MW_CHAIN_H
#define MW_CHAIN_H

#include "rows/work.h"

typedef MW_ARRAY(mw_step) mw_steps;

typedef struct {
    const mw_token *ids;
    size_t next, end; /* the tokens still to score; `next` is at least 1 */
    mw_steps *steps;  /* if not NULL, gets one for each token */
    double logprob;

    mw_tokens window; /* the path before `next`, less what truncation dropped */
    size_t dropped;
    mw_key key;
} mw_chain;

mw_status mw_chain_run(const mw_work *work, mw_chain *chain);
/* Only asks for a pass of rows from `next` on, wherever that now is, and has them kept. */
mw_status mw_chain_ask_ahead(const mw_work *work, mw_chain *chain);

/* Gives a step its log-probability and its alternatives, which it then owns. */
mw_status mw_step_weigh(const mw_work *work, mw_model_row *row, mw_step *step);
/* Drops all but the first `count` steps. */
void mw_steps_truncate(mw_steps *steps, size_t count);
void mw_steps_release(mw_steps *steps);

#endif
