/* What the engine holds: a context of libllama, and our records of what is in it. */
#ifndef MW_LLAMA_STATE_H
#define MW_LLAMA_STATE_H

#include "engine/llama/gguf_model.h"
#include "engine/llama/rewriter.h"
#include "engine/llama/states.h"
#include "engine/llama/threads.h"
#include "engine/llama/tree.h"
#include "midword/midword.h"

typedef struct {
    const mw_gguf_model *model;
    struct llama_context *context;
    struct llama_batch_ext *batch;
    mw_threads threads;
    mw_rewriter rewriter;
    char kernels[64]; /* in words */
    size_t batch_size, cells, pass_tokens;
    mw_slots slots;
    mw_states states; /* only if the rewriter's recurrent layers are ours */
    mw_tree tree;
    mw_pass *pass;
    bool on_gpu, interruptible;
    bool lost_work; /* the last long batch was interrupted */
} mw_llama_engine;

#endif
