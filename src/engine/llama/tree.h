/* Lays a pass's paths out as a tree, in which a token that paths share is computed once. */
#ifndef MW_TREE_H
#define MW_TREE_H

#include "engine/llama/slots.h"

#define MW_NO_QUERY SIZE_MAX

typedef struct {
    mw_scoped_path path;
    size_t query;
    bool wants_row; /* false for the first part of a long prompt */
    bool forks;     /* a search node: other paths are likely to continue it */
} mw_tree_path;

/* One of libllama's sequences. */
typedef struct {
    mw_scoped_path path;
    size_t start; /* the tokens before `start` come from `source` */
    int source, slot;
} mw_leaf;

typedef struct {
    mw_token token;
    size_t position;
    size_t first_leaf, last_leaf;
    size_t payer;  /* the query that is charged for it */
    size_t answer; /* the query that its row answers, or MW_NO_QUERY */
} mw_tree_token;

typedef struct {
    MW_ARRAY(mw_tree_path) items;
    MW_ARRAY(mw_leaf) leaves;
    MW_ARRAY(mw_tree_token) tokens; /* parents first */
    MW_ARRAY(size_t) branch;        /* the last leaf's tokens */
} mw_tree;

/* Takes the queries that fit in `cells` together, oldest first, and sorts them by path. If
 * `token_limit` is set, a long prompt gets that many new tokens, and all together four times it. */
bool mw_tree_admit(mw_tree *tree, const mw_slots *slots, const mw_pass *pass, size_t cells,
                   size_t token_limit);
/* Lays out sorted items, and claims a slot for each leaf. */
bool mw_tree_plan(mw_tree *tree, mw_slots *slots, const mw_tree_path *items, size_t count);
/* Moves to the front each token that is all the work of its path, and returns how many. */
size_t mw_tree_lone_tokens_first(mw_tree *tree);
void mw_tree_release(mw_tree *tree);

#endif
