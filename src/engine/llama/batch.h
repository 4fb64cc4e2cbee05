/* Runs tokens of the engine's tree through libllama. */
#ifndef MW_BATCH_H
#define MW_BATCH_H

#include "engine/llama/state.h"

/* libllama's codes, and one of ours. */
enum {
    MW_NO_ROOM = 1,
    MW_ABORTED = 2,
    MW_BAD_BATCH = -1,
    MW_NO_MEMORY = -2
};

enum {
    MW_SURE_BATCH = 32 /* tokens; so few that nobody minds waiting for their end */
};

/* It answers their queries, and adds them to their slots. Returns 0, or one of those codes. */
int32_t mw_run_batch(mw_llama_engine *llama, const mw_tree_token *tokens, size_t count);
/* After such a code. MW_RUNNING means that the rest of the pass should wait for the next. */
mw_status mw_recover(mw_llama_engine *llama, int32_t code, mw_error *error);

#endif
