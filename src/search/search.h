/* The tree of ways to spell a prompt's tail. docs/algorithm.md defines the words. */
#ifndef MW_SEARCH_H
#define MW_SEARCH_H

#include "base/heap.h"
#include "search/prompt.h"

#define MW_NO_NODE SIZE_MAX

typedef struct {
    size_t parent, depth;
    mw_token token;
    size_t offset; /* bytes of the tail that it spells */
    mw_key key;
    double weight; /* all weights are logs */
    bool own;      /* on the tokenizer's own path, and so free to open */
    bool beyond;   /* past the cursor: added by a look-ahead, and no part of the covers' weight */
    bool opened, has_met_rules;
    size_t position; /* past the cursor: where a look-ahead's goal stands after it */

    size_t first_child, child_count;
    mw_range range; /* the last tokens of its covers */
    double *raw;    /* their weights under the raw model */
    double *edited; /* and after bias, penalties and bans; the same array if nothing changes */
    double mass;    /* of `raw` */
    double best;    /* of `edited` */
    double tempered, temperature; /* the last result of mw_search_tempered, and its argument */
} mw_node;

typedef struct {
    size_t node, index; /* in the node's range */
} mw_cover;

typedef struct mw_search mw_search;

struct mw_search {
    const mw_work *work;
    const mw_prompt *prompt;
    mw_need how;      /* the kind of question put to each node */
    bool edits;       /* whether settings weigh on covers */
    bool past_cursor; /* a path that ends at the cursor is a node, not a cover */
    bool goes_on;     /* the row at the cursor may be needed afterwards */
    size_t generated; /* how many of the trunk's tokens are not the user's */
    bool is_closed;   /* its covers have been rescaled, so no more nodes may be opened */
    /* May lower the edited weights of the new covers; may be NULL. */
    mw_status (*on_open)(void *user, mw_search *search);
    void *user;
    double gain; /* the most that settings can add to a cover's weight */

    MW_ARRAY(mw_node) nodes;
    mw_heap frontier;
    size_t spent;
    bool skipped; /* a node was wanted that could not be opened */
    mw_tokens path, scratch;
    mw_candidates list;
};

/* Call after setting the fields above `gain`. The root is node 0. */
mw_status mw_search_begin(mw_search *search);
void mw_search_release(mw_search *search);

/* Adds a node past the cursor. */
mw_status mw_search_extend(mw_search *search, size_t parent, mw_token token, double weight,
                           size_t position);
/* The whole path to a node, which holds until the next call. */
const mw_tokens *mw_search_path(mw_search *search, size_t node);

bool mw_search_can_open(const mw_search *search, size_t node);
/* Splits a node's weight into children, covers, and dead weight. */
mw_status mw_search_split(mw_search *search, size_t index, mw_need need, mw_model_row *row);
/* The heaviest node that can still be opened, or MW_NO_NODE. Heavier ones count as skipped if they
 * weigh over `level`. */
size_t mw_search_heaviest(mw_search *search, double level);

typedef struct {
    double found, unopened;
} mw_totals;
mw_totals mw_search_totals(const mw_search *search);
double mw_unexplored(mw_totals totals);
mw_status mw_search_dead_end(const mw_search *search);

static inline size_t mw_cover_count(const mw_node *node) {
    return node->range.end - node->range.begin;
}

/* How many bytes of a token after this node the prompt already has. */
static inline size_t mw_typed_after(const mw_search *search, size_t node) {
    return search->prompt->tail.count - search->nodes.at[node].offset;
}

static inline mw_token mw_cover_token(const mw_search *search, mw_cover cover) {
    return search->work->vocab->sorted[search->nodes.at[cover.node].range.begin + cover.index];
}

/* With its weight under the raw model. */
static inline mw_choice mw_cover_choice(const mw_search *search, mw_cover cover) {
    return (mw_choice){mw_cover_token(search, cover), (uint32_t)mw_typed_after(search, cover.node),
                       search->nodes.at[cover.node].raw[cover.index]};
}

/* The log of the sum of a node's edited cover weights, each to the power 1 / temperature. */
double mw_search_tempered(mw_search *search, size_t node, double temperature);
/* Multiplies one cover's edited weight by exp(change). */
mw_status mw_search_scale(mw_search *search, mw_cover cover, double change);
/* The same for many: write to the node's `edited` between these two. */
mw_status mw_search_edit(mw_search *search, size_t node);
void mw_search_edited(mw_search *search, size_t node);
/* Frees a node's covers. Its mass stays. */
void mw_search_drop_covers(mw_search *search, size_t node);
/* Puts all covers found into `search->list`, with ids for mw_search_listed. */
mw_status mw_search_list(mw_search *search, bool edited);
mw_cover mw_search_listed(const mw_search *search, int32_t id);

/* What the search needs of the row after `search->path`, which spells the tail up to `offset`. */
mw_need mw_search_need(const mw_search *search, mw_key key, size_t offset);

#endif
