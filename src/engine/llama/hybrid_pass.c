#include "engine/llama/hybrid_pass.h"

#include "base/pass_hints.h"
#include "engine/llama/batch.h"

/* All count tokens. */
enum {
    MARGIN = 16,        /* a state is left so far before a prompt's end, for the keys that follow */
    LONGEST_DRAFT = 16, /* a longer run of rows is a text that is being scored */
    LONGEST_RUN = 64,   /* of rows in one branch */
    READ_AT_ONCE = 256, /* a batch cannot be interrupted without losing its slot */
    BATCH_COST = 12,    /* what one more batch costs, and so what may be wasted to spare one */
    FAR_FROM_SOURCE = 4 /* branches from one state leave their own only this far from it */
};

/* Items of the tree that lie along one path. */
typedef struct {
    mw_scoped_path path;
    const mw_tree_path *items; /* the shortest first */
    size_t count;
    size_t first_row; /* how many tokens come up to it */

    int state, slot; /* that it goes on from */
    size_t start;    /* their tokens */
    bool is_done;
} branch;

typedef struct {
    mw_llama_engine *llama;
    MW_ARRAY(branch) branches;
    mw_error *error;
} hybrid_pass;

static size_t length_of(const branch *b) {
    return b->path.length - b->start;
}

static mw_scoped_path start_of(mw_scoped_path path, size_t length) {
    return (mw_scoped_path){path.scope, path.ids, length};
}

/* ---- One batch ---- */

/* The state after its first row serves whatever becomes of the guesses after that. A search's many
 * short branches would push out all other states, so only the first leaves one. */
static size_t length_to_keep(branch *const *batch, size_t index) {
    const branch *own = batch[index];
    size_t kept =
        own->path.length - own->first_row > LONGEST_DRAFT ? own->path.length : own->first_row;
    for (size_t i = 0; i < index; i++) {
        bool is_near = batch[i]->state == own->state && kept - own->start < FAR_FROM_SOURCE;
        if (is_near ||
            (batch[i]->first_row == kept && mw_common_start(batch[i]->path, own->path) >= kept))
            return 0;
    }
    return kept;
}

static bool add_sequence(mw_llama_engine *llama, const branch *b, size_t length) {
    mw_tree *tree = &llama->tree;
    mw_leaf leaf = {start_of(b->path, b->start + length), b->start, b->start ? b->slot : MW_NO_SLOT,
                    0};
    leaf.slot = mw_slots_claim(&llama->slots, leaf.source, leaf.start, leaf.path);
    if (leaf.slot == MW_NO_SLOT || !MW_PUSH(&tree->leaves, leaf))
        return false;
    const mw_tree_path *item = b->items, *last = b->items + b->count - 1;
    for (size_t position = b->start; position < b->start + length; position++) {
        item += item < last && position == item->path.length;
        bool has_row = item->wants_row && position + 1 == item->path.length;
        mw_tree_token token = {.token = b->path.ids[MW_MIN(position, b->path.length - 1)],
                               .position = position,
                               .first_leaf = tree->leaves.count - 1,
                               .last_leaf = tree->leaves.count - 1,
                               .payer = item->query,
                               .answer = has_row ? item->query : MW_NO_QUERY};
        if (!MW_PUSH(&tree->tokens, token))
            return false;
    }
    return true;
}

static bool plan_batch(mw_llama_engine *llama, branch *const *batch, size_t count, size_t length,
                       mw_state_use *uses) {
    llama->tree.leaves.count = llama->tree.tokens.count = 0;
    llama->states.batch++;
    for (size_t i = 0; i < count; i++) {
        mw_states_use(&llama->states, batch[i]->state);
        if (batch[i]->start)
            llama->slots.at[batch[i]->slot].source = true;
    }
    for (size_t i = 0; i < count; i++) {
        size_t kept = length_to_keep(batch, i);
        uses[i] = (mw_state_use){batch[i]->state, MW_NO_STATE, kept - batch[i]->start};
        if (!add_sequence(llama, batch[i], length) ||
            (kept && (uses[i].to = mw_states_claim(&llama->states, kept)) == MW_NO_STATE))
            return false;
    }
    return true;
}

/* The longest branch comes last. */
static mw_status run_batch(hybrid_pass *h, branch *const *batch, size_t count) {
    mw_llama_engine *llama = h->llama;
    mw_state_use uses[MW_MOST_BRANCHES];
    size_t length = length_of(batch[count - 1]);
    bool is_planned = plan_batch(llama, batch, count, length, uses);
    llama->rewriter.recurrent.pass = (mw_recurrent_pass){.uses = uses, count, length};
    int32_t code = is_planned ? mw_run_batch(llama, llama->tree.tokens.at, count * length) : 0;
    llama->rewriter.recurrent.pass.uses = NULL;
    mw_slots_end_plan(&llama->slots);
    MW_ALLOCATED(is_planned, h->error);
    if (code)
        return mw_recover(llama, code, h->error);
    for (size_t i = 0; i < count; i++) {
        if (uses[i].to != MW_NO_STATE)
            mw_states_set(&llama->states, uses[i].to,
                          start_of(batch[i]->path, batch[i]->start + uses[i].after));
        batch[i]->is_done = true;
    }
    return MW_OK;
}

/* Reads a part of the branch before its first row, and leaves a state there. */
static mw_status read_up_to(hybrid_pass *h, const branch *b, size_t end) {
    size_t most = h->llama->slots.idle ? MW_SURE_BATCH : READ_AT_ONCE;
    branch part = *b;
    part.path.length = part.first_row = MW_MIN(end, b->start + most);
    return run_batch(h, (branch *[]){&part}, 1);
}

/* ---- What runs next ---- */

static void find_source(const mw_llama_engine *llama, branch *b) {
    size_t in_slot;
    b->slot = mw_slots_best(&llama->slots, start_of(b->path, b->first_row), &in_slot);
    b->state = mw_states_best(&llama->states, start_of(b->path, in_slot), &b->start);
}

/* How far the branch should be read alone, since it is long or since others would each read the
 * same tokens again. That is its `start` if it is ready to run with them. */
static size_t end_of_reading(const hybrid_pass *h, const branch *own) {
    size_t shared = own->first_row - 1, sharers = 0;
    for (const branch *b = h->branches.at; b < h->branches.at + h->branches.count; b++) {
        size_t common = MW_MIN(mw_common_start(b->path, own->path), b->first_row - 1);
        if (b != own && !b->is_done && b->start == own->start && common > own->start) {
            shared = MW_MIN(shared, common);
            sharers++;
        }
    }
    size_t end = sharers * (shared - own->start) > BATCH_COST ? shared : own->first_row;
    if (own->first_row - own->start > 2 * (size_t)MARGIN && own->items->wants_row)
        return MW_MIN(end, own->first_row - MARGIN);
    return end < own->first_row || length_of(own) > READ_AT_ONCE ? MW_MIN(end, own->first_row - 1)
                                                                 : own->start;
}

static int by_length(const void *left, const void *right) {
    const branch *a = *(branch *const *)left, *b = *(branch *const *)right;
    if (length_of(a) != length_of(b))
        return length_of(a) < length_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

/* The shortest, and as many more as are worth padding to. */
static size_t count_batch(const hybrid_pass *h, branch *const *ready, size_t count) {
    size_t most = h->llama->slots.idle ? MW_SURE_BATCH : READ_AT_ONCE, taken = 1;
    while (taken < MW_MIN(count, (size_t)MW_MOST_BRANCHES) &&
           taken * (length_of(ready[taken]) - length_of(ready[taken - 1])) <= BATCH_COST &&
           (taken + 1) * length_of(ready[taken]) <= most)
        taken++;
    return taken;
}

/* Branches that are ready go before any reading, which could push out their states. */
static mw_status run_next(hybrid_pass *h, branch **ready, bool *is_over) {
    branch *end = h->branches.at + h->branches.count, *unread = NULL;
    size_t count = 0;
    for (branch *b = h->branches.at; b < end; b++)
        if (!b->is_done)
            find_source(h->llama, b);
    for (branch *b = h->branches.at; b < end; b++) {
        if (!b->is_done && end_of_reading(h, b) == b->start)
            ready[count++] = b;
        else if (!b->is_done && !unread)
            unread = b;
    }
    if (!count && unread)
        return read_up_to(h, unread, end_of_reading(h, unread));
    qsort(ready, count, sizeof(branch *), by_length);
    size_t taken = count_batch(h, ready, count);
    *is_over = !unread && taken == count;
    return run_batch(h, ready, taken);
}

static bool list_branches(hybrid_pass *h) {
    const mw_tree *tree = &h->llama->tree;
    for (const mw_tree_path *item = tree->items.at; item < tree->items.at + tree->items.count;
         item++) {
        branch *last = h->branches.count ? &h->branches.at[h->branches.count - 1] : NULL;
        if (last && last->items->wants_row && item->path.length < last->first_row + LONGEST_RUN &&
            item->path.length > last->path.length &&
            mw_common_start(last->path, item->path) == last->path.length) {
            last->path = item->path;
            last->count++;
        } else if (!MW_PUSH(&h->branches,
                            ((branch){item->path, item, 1, .first_row = item->path.length}))) {
            return false;
        }
    }
    return true;
}

mw_status mw_run_hybrid(mw_llama_engine *llama, mw_error *error) {
    hybrid_pass h = {llama, .error = error};
    branch **ready = malloc((llama->tree.items.count + 1) * sizeof(branch *));
    mw_status status = ready && list_branches(&h) ? MW_OK : mw_no_memory(error);
    for (bool is_over = !h.branches.count; status == MW_OK && !is_over;) {
        status = run_next(&h, ready, &is_over);
        if (status == MW_OK && !is_over && mw_pass_interrupted(llama->pass))
            status = MW_RUNNING;
    }
    free(ready);
    free(h.branches.at);
    return status;
}
