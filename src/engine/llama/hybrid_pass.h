/* A pass of a hybrid model whose recurrent states are ours.
 *
 * libllama runs sequences together only if they have one length and share no token. So each branch
 * of the pass is a sequence of its own, from the last state that lies on it, padded to the length
 * of the others. Nothing is rewound: after a draft fails, the next pass starts again from the state
 * before it, with the accepted tokens in front. */
#ifndef MW_HYBRID_PASS_H
#define MW_HYBRID_PASS_H

#include "engine/llama/state.h"

enum {
    MW_MOST_BRANCHES = MW_STATE_COUNT / 2 /* in a batch; each reads a state, and may write one */
};

/* Runs the items of the engine's tree. */
mw_status mw_run_hybrid(mw_llama_engine *llama, mw_error *error);

#endif
