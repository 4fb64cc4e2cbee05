/* Runs one pass through libllama. */
#include "engine/llama/engine.h"

#include "base/pass_hints.h"

enum {
    NO_ROOM = 1,
    ABORTED = 2,
    NO_MEMORY = -2,
    WORTH_ABORTING = 48,
    SURE_BATCH = 32,
    TILE = 64
};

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

static int32_t run_batch(mw_llama_engine *llama) {
    int32_t code;
    mw_rewriter_begin_batch(&llama->rewriter);
    do
        code = mw_threads_process(&llama->threads, mw_pass_busy_cores(llama->pass), llama->context,
                                  llama->batch);
    while (code == NO_ROOM && mw_slots_evict(&llama->slots));
    return llama->rewriter.out_of_memory ? NO_MEMORY : code;
}

/* Returns libllama's code. */
static int32_t run_tree(mw_llama_engine *llama) {
    mw_tree *tree = &llama->tree;
    bool idle = llama->slots.idle;
    /* On a CPU, ggml's attention takes a large batch in tiles, and each tile reads all that any of
     * its tokens sees. So other requests' next tokens are kept out of a prompt's batch. */
    bool in_tiles =
        !llama->on_gpu && !llama->rewriter.attentions.ours && tree->tokens.count >= TILE;
    size_t lone = in_tiles ? mw_tree_lone_tokens_first(tree) : 0;
    for (size_t at = 0, count; at < tree->tokens.count; at += count) {
        /* An interrupted batch is lost whole, so a client that keeps running out of time would
         * never get further. After one, batches are small, and each is finished and kept. */
        size_t most = llama->lost_work || idle ? SURE_BATCH : llama->batch_size;
        count = MW_MIN((at < lone ? lone : tree->tokens.count) - at, most);
        if (!fill_batch(llama, tree->tokens.at + at, count))
            return -1;
        /* A recurrent state would be lost with its batch. */
        llama->interruptible =
            idle ? !llama->slots.recurrent : count > tree->items.count + WORTH_ABORTING;
        bool may_stop = llama->interruptible || ((llama->lost_work || idle) && at);
        if (may_stop && mw_pass_interrupted(llama->pass))
            return llama->slots.recurrent && idle ? 0 : ABORTED;
        int32_t code = run_batch(llama);
        if (code != 0)
            return code;
        record(llama, tree->tokens.at + at, count);
    }
    llama->lost_work &= tree->tokens.count <= SURE_BATCH;
    return 0;
}

/* MW_RUNNING means that the rest of the pass should wait for the next. */
static mw_status recover(mw_llama_engine *llama, int32_t code, mw_error *error) {
    size_t reused = 0;
    /* libllama's own rollback misses the other sequences of a shared token. */
    for (size_t i = 0; i < llama->tree.leaves.count; i++) {
        mw_slots_roll_back(&llama->slots, llama->tree.leaves.at[i].slot);
        reused += llama->tree.leaves.at[i].start;
    }
    llama->lost_work = code == ABORTED && !llama->slots.idle;
    if (code == ABORTED)
        return MW_RUNNING;
    if (code == NO_ROOM && llama->slots.idle)
        return mw_fail(error, MW_ERROR_MEMORY, "the cache has no room for idle work");
    mw_slots_clear(&llama->slots);
    /* Slots may hold copies of the same tokens; from an empty cache the paths are sure to fit. */
    if (code == NO_ROOM && reused)
        return MW_RUNNING;
    if (code == NO_MEMORY)
        return mw_no_memory(error);
    return mw_fail(error, MW_ERROR_ENGINE, "llama.cpp failed to run the model (code %d)", code);
}

static mw_status run_items(mw_llama_engine *llama, const mw_tree_path *items, size_t count,
                           mw_error *error) {
    bool planned = mw_tree_plan(&llama->tree, &llama->slots, items, count);
    int32_t code = planned ? run_tree(llama) : 0;
    mw_slots_end_plan(&llama->slots);
    MW_ALLOCATED(planned, error);
    return code ? recover(llama, code, error) : MW_OK;
}

static mw_status run_alone(mw_llama_engine *llama, mw_tree_path item, mw_error *error) {
    MW_TRY(run_items(llama, &item, 1, error));
    const mw_leaf *leaf = llama->tree.leaves.at;
    llama->slots.at[leaf->slot].snapshot =
        item.forks || (item.wants_row && leaf->path.length - leaf->start > 1);
    return MW_OK;
}

/* A recurrent state can be neither shared nor rewound, so paths go one by one, shortest first, and
 * leave snapshots where others may fork. One a little before a prompt's end serves later keys. */
static mw_status run_recurrent(mw_llama_engine *llama, mw_error *error) {
    const size_t margin = 16;
    for (size_t i = 0; i < llama->tree.items.count; i++) {
        mw_tree_path item = llama->tree.items.at[i];
        size_t reused;
        mw_slots_best(&llama->slots, item.path, &reused);
        item.forks &= item.wants_row;
        if (item.wants_row && item.path.length > reused + 2 * margin) {
            mw_tree_path start = {.path = item.path, .query = item.query, .forks = true};
            start.path.length -= margin;
            MW_TRY(run_alone(llama, start, error));
        }
        MW_TRY(run_alone(llama, item, error));
    }
    return MW_OK;
}

mw_status mw_llama_evaluate(void *user, mw_pass *pass, mw_error *error) {
    mw_llama_engine *llama = user;
    mw_tree *tree = &llama->tree;
    MW_TRY(mw_check_mapped_files(&llama->model->files, error));
    llama->pass = pass;
    llama->slots.idle = mw_pass_is_idle(pass);
    llama->slots.passes += !llama->slots.idle;
    MW_ALLOCATED(mw_tree_admit(tree, &llama->slots, pass, llama->cells, llama->pass_tokens), error);
    mw_status status = llama->slots.recurrent
                           ? run_recurrent(llama, error)
                           : run_items(llama, tree->items.at, tree->items.count, error);
    llama->interruptible = false;
    MW_TRY(mw_check_mapped_files(&llama->model->files, error));
    return status == MW_RUNNING ? MW_OK : status;
}
