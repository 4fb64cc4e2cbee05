#include "engine/llama/tree.h"

#include "base/pass_hints.h"

/* Work this small is never held back: it is someone's next token. */
enum {
    SHORT_WORK = 16,
    PROMPTS_A_PASS = 4
};

static int compare_paths(const void *left, const void *right) {
    mw_scoped_path a = ((const mw_tree_path *)left)->path, b = ((const mw_tree_path *)right)->path;
    size_t shared = mw_common_start(a, b);
    if (a.scope != b.scope)
        return a.scope < b.scope ? -1 : 1;
    if (shared < a.length && shared < b.length)
        return a.ids[shared] < b.ids[shared] ? -1 : 1;
    return (a.length > b.length) - (a.length < b.length);
}

static mw_scoped_path path_of_query(const mw_pass *pass, size_t index) {
    const mw_query *query = mw_pass_query(pass, index);
    return (mw_scoped_path){mw_pass_scope(pass, index), query->path, query->length};
}

/* Shortens a long prompt to the limit, or to what is left for all; false if it has to wait. */
static bool fit_limit(const mw_slots *slots, mw_tree_path *item, size_t planned, size_t limit,
                      size_t *left) {
    size_t reused;
    mw_slots_best(slots, item->path, &reused);
    if (item->path.length - MW_MAX(reused, planned) <= SHORT_WORK)
        return true;
    if (!*left || planned > reused) /* another path of the same prompt has had its turn */
        return false;
    limit = MW_MIN(limit, *left);
    if (item->path.length - reused > limit) {
        item->path.length = reused + limit;
        item->wants_row = false;
    }
    *left -= item->path.length - reused;
    return true;
}

bool mw_tree_admit(mw_tree *tree, const mw_slots *slots, const mw_pass *pass, size_t cells,
                   size_t token_limit) {
    size_t left = PROMPTS_A_PASS * token_limit;
    tree->items.count = 0;
    for (size_t index = 0; index < mw_pass_count(pass); index++) {
        const mw_query *query = mw_pass_query(pass, index);
        mw_tree_path item = {.path = path_of_query(pass, index),
                             .query = index,
                             .wants_row = true,
                             .forks = query->prefix_length > 0};
        size_t planned = 0, shared = 0;
        for (size_t i = 0; i < tree->items.count; i++) {
            size_t common =
                mw_common_start(path_of_query(pass, tree->items.at[i].query), item.path);
            shared = MW_MAX(shared, common);
            planned = MW_MAX(planned, MW_MIN(common, tree->items.at[i].path.length));
        }
        if (item.path.length - shared > cells ||
            (token_limit && !fit_limit(slots, &item, planned, token_limit, &left)))
            continue;
        cells -= query->length - shared;
        if (!MW_PUSH(&tree->items, item))
            return false;
    }
    if (tree->items.count > 1)
        qsort(tree->items.at, tree->items.count, sizeof(mw_tree_path), compare_paths);
    return true;
}

/* In sorted order a path shares the most with the one before it. So it extends the last leaf, or
 * branches off it, or starts from the cache. Returns where its own tokens begin. */
static bool choose_leaf(mw_tree *tree, mw_slots *slots, const mw_tree_path *item, size_t *from) {
    mw_leaf leaf = {.path = item->path, .slot = MW_NO_SLOT};
    leaf.source = mw_slots_best(slots, item->path, &leaf.start);
    mw_leaf *last = tree->leaves.count ? &tree->leaves.at[tree->leaves.count - 1] : NULL;
    *from = last ? mw_common_start(last->path, item->path) : 0;
    if (last && *from > last->start && *from >= leaf.start) {
        leaf.source = last->source;
        leaf.start = last->start;
        tree->leaves.count -= *from == last->path.length;
    } else {
        *from = leaf.start;
    }
    tree->branch.count = *from - leaf.start;
    for (size_t i = 0; i < tree->branch.count; i++)
        tree->tokens.at[tree->branch.at[i]].last_leaf = tree->leaves.count;
    if (leaf.source != MW_NO_SLOT)
        slots->at[leaf.source].source = true;
    return MW_PUSH(&tree->leaves, leaf);
}

static bool add_item(mw_tree *tree, mw_slots *slots, const mw_tree_path *item) {
    size_t from;
    if (!choose_leaf(tree, slots, item, &from))
        return false;
    size_t leaf = tree->leaves.count - 1;
    for (size_t position = from; position < item->path.length; position++) {
        mw_tree_token token = {.token = item->path.ids[position],
                               .position = position,
                               .first_leaf = leaf,
                               .last_leaf = leaf,
                               .payer = item->query,
                               .answer = MW_NO_QUERY};
        if (!MW_PUSH(&tree->branch, tree->tokens.count) || !MW_PUSH(&tree->tokens, token))
            return false;
    }
    if (item->wants_row)
        tree->tokens.at[tree->branch.at[tree->branch.count - 1]].answer = item->query;
    return true;
}

bool mw_tree_plan(mw_tree *tree, mw_slots *slots, const mw_tree_path *items, size_t count) {
    tree->leaves.count = tree->tokens.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!add_item(tree, slots, &items[i]))
            return false;
    for (size_t i = 0; i < tree->leaves.count; i++) {
        mw_leaf *leaf = &tree->leaves.at[i];
        leaf->slot = mw_slots_claim(slots, leaf->source, leaf->start, leaf->path);
        if (leaf->slot == MW_NO_SLOT)
            return false;
    }
    return true;
}

size_t mw_tree_lone_tokens_first(mw_tree *tree) {
    size_t lone = 0;
    for (size_t i = 0; i < tree->tokens.count; i++) {
        mw_tree_token token = tree->tokens.at[i], *front = tree->tokens.at + lone;
        const mw_leaf *leaf = &tree->leaves.at[token.first_leaf];
        if (token.first_leaf != token.last_leaf || leaf->path.length - leaf->start > 1)
            continue;
        memmove(front + 1, front, (i - lone++) * sizeof token);
        *front = token;
    }
    return lone;
}

void mw_tree_release(mw_tree *tree) {
    free(tree->items.at);
    free(tree->leaves.at);
    free(tree->tokens.at);
    free(tree->branch.at);
}
