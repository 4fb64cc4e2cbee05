/* Runs one pass through libllama. */
#include "engine/llama/pass.h"

#include "base/pass_hints.h"
#include "engine/llama/batch.h"
#include "engine/llama/hybrid_pass.h"

enum {
    WORTH_ABORTING = 48,
    TILE = 64
};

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
        size_t most = llama->lost_work || idle ? MW_SURE_BATCH : llama->batch_size;
        count = MW_MIN((at < lone ? lone : tree->tokens.count) - at, most);
        /* A recurrent state would be lost with its batch. */
        llama->interruptible =
            idle ? !llama->slots.recurrent : count > tree->items.count + WORTH_ABORTING;
        bool may_stop = llama->interruptible || ((llama->lost_work || idle) && at);
        if (may_stop && mw_pass_interrupted(llama->pass))
            return llama->slots.recurrent && idle ? 0 : MW_ABORTED;
        int32_t code = mw_run_batch(llama, tree->tokens.at + at, count);
        if (code != 0)
            return code;
    }
    llama->lost_work &= tree->tokens.count <= MW_SURE_BATCH;
    return 0;
}

static mw_status run_items(mw_llama_engine *llama, const mw_tree_path *items, size_t count,
                           mw_error *error) {
    bool planned = mw_tree_plan(&llama->tree, &llama->slots, items, count);
    int32_t code = planned ? run_tree(llama) : 0;
    mw_slots_end_plan(&llama->slots);
    MW_ALLOCATED(planned, error);
    return code ? mw_recover(llama, code, error) : MW_OK;
}

static mw_status run_alone(mw_llama_engine *llama, mw_tree_path item, mw_error *error) {
    MW_TRY(run_items(llama, &item, 1, error));
    const mw_leaf *leaf = llama->tree.leaves.at;
    llama->slots.at[leaf->slot].snapshot =
        item.forks || (item.wants_row && leaf->path.length - leaf->start > 1);
    return MW_OK;
}

/* libllama's recurrent state can be neither shared nor rewound, so paths go one by one, shortest
 * first, and leave snapshots where others may fork. One a little before a prompt's end serves later
 * keys. */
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

static mw_status run_admitted(mw_llama_engine *llama, mw_error *error) {
    if (llama->rewriter.recurrent.are_ours)
        return mw_run_hybrid(llama, error);
    if (llama->slots.recurrent)
        return run_recurrent(llama, error);
    return run_items(llama, llama->tree.items.at, llama->tree.items.count, error);
}

mw_status mw_llama_evaluate(void *user, mw_pass *pass, mw_error *error) {
    mw_llama_engine *llama = user;
    mw_tree *tree = &llama->tree;
    MW_TRY(mw_check_mapped_files(&llama->model->files, error));
    llama->pass = pass;
    llama->slots.idle = mw_pass_is_idle(pass);
    llama->slots.passes += !llama->slots.idle;
    MW_ALLOCATED(mw_tree_admit(tree, &llama->slots, pass, llama->cells, llama->pass_tokens), error);
    mw_status status = run_admitted(llama, error);
    llama->interruptible = false;
    MW_TRY(mw_check_mapped_files(&llama->model->files, error));
    return status == MW_RUNNING ? MW_OK : status;
}
