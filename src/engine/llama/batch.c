#include "engine/llama/batch.h"

#include "base/pass_hints.h"

static bool fill_batch(const mw_llama_engine *llama, const mw_tree_token *tokens, size_t count) {
    const mw_leaf *leaves = llama->tree.leaves.at;
    llama_batch_ext_clear(llama->batch);
    for (size_t i = 0; i < count; i++) {
        const mw_tree_token *token = &tokens[i];
        llama_pos position = (llama_pos)token->position;
        int32_t index =
            llama_batch_ext_add_token(llama->batch, leaves[token->first_leaf].slot, token->token);
        if (index < 0)
            return false;
        for (size_t leaf = token->first_leaf + 1; leaf <= token->last_leaf; leaf++)
            llama_batch_ext_add_seq(llama->batch, index, leaves[leaf].slot);
        llama_batch_ext_set_pos(llama->batch, index, &position);
        llama_batch_ext_set_output_logits(llama->batch, index, token->answer != MW_NO_QUERY);
    }
    return true;
}

static void answer(const mw_llama_engine *llama, size_t query, int32_t index) {
    float *logits = llama_get_logits_ith(llama->context, index);
    int32_t count = 0, size = llama_vocab_n_tokens(llama->model->tokens);
    const llama_token *suppressed = llama_vocab_get_suppress_tokens(llama->model->tokens, &count);
    for (int32_t i = 0; logits && i < count; i++)
        if (suppressed[i] >= 0 && suppressed[i] < size)
            logits[suppressed[i]] = -INFINITY;
    mw_pass_answer(llama->pass, query, (mw_row){logits, MW_F32, 1});
}

static void record(mw_llama_engine *llama, const mw_tree_token *tokens, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t leaf = tokens[i].first_leaf; leaf <= tokens[i].last_leaf; leaf++) {
            mw_tokens *ids = &llama->slots.at[llama->tree.leaves.at[leaf].slot].ids;
            ids->at[ids->count++] = tokens[i].token;
        }
        mw_pass_add_tokens(llama->pass, tokens[i].payer, 1);
        if (tokens[i].answer != MW_NO_QUERY)
            answer(llama, tokens[i].answer, (int32_t)i);
    }
}

int32_t mw_run_batch(mw_llama_engine *llama, const mw_tree_token *tokens, size_t count) {
    int32_t code;
    if (!fill_batch(llama, tokens, count))
        return MW_BAD_BATCH;
    mw_rewriter_begin_batch(&llama->rewriter);
    do
        code = mw_threads_process(&llama->threads, mw_pass_busy_cores(llama->pass), llama->context,
                                  llama->batch);
    while (code == MW_NO_ROOM && mw_slots_evict(&llama->slots));
    if (llama->rewriter.out_of_memory)
        return MW_NO_MEMORY;
    if (llama->rewriter.was_split)
        return MW_BAD_BATCH;
    if (code == 0)
        record(llama, tokens, count);
    return code;
}

mw_status mw_recover(mw_llama_engine *llama, int32_t code, mw_error *error) {
    size_t reused = 0;
    /* libllama's own rollback misses the other sequences of a shared token. */
    for (size_t i = 0; i < llama->tree.leaves.count; i++) {
        mw_slots_roll_back(&llama->slots, llama->tree.leaves.at[i].slot);
        reused += llama->tree.leaves.at[i].start;
    }
    llama->lost_work = code == MW_ABORTED && !llama->slots.idle;
    if (code == MW_ABORTED)
        return MW_RUNNING;
    if (code == MW_NO_ROOM && llama->slots.idle)
        return mw_fail(error, MW_ERROR_MEMORY, "the cache has no room for idle work");
    mw_slots_clear(&llama->slots);
    /* Slots may hold copies of the same tokens; from an empty cache the paths are sure to fit. */
    if (code == MW_NO_ROOM && reused)
        return MW_RUNNING;
    if (code == MW_NO_MEMORY)
        return mw_no_memory(error);
    return mw_fail(error, MW_ERROR_ENGINE, "llama.cpp failed to run the model (code %d)", code);
}
