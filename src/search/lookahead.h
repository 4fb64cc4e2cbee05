/* The one search past the cursor. A goal sorts the weight of each opened node by what its tokens
 * spell, and says which unopened nodes could still change its answer. Of those, the ones with the
 * highest bound are opened, a pass at a time, until the goal has enough or the budget is spent.
 *
 * The bound on all that a node could give is its weight, plus what the settings can add to a cover
 * if it has yet to reach the cursor, plus what they can add to the tokens that matter after that.
 */
#ifndef MW_LOOKAHEAD_H
#define MW_LOOKAHEAD_H

#include "search/search.h"

typedef enum {
    MW_NO_HELP,
    MW_MAY_HELP,
    MW_NEEDED /* however light it is; all of these are opened before any other */
} mw_help;

typedef struct {
    size_t round_nodes; /* that share a pass */
    double lightest;    /* a node under this share of the best waits, and may never be needed */
    bool one_by_one; /* survey after each node; the round's others only have their rows fetched */

    /* Reads an opened node's covers. Those that need a row of their own go to mw_search_extend. */
    mw_status (*take_in)(void *goal, size_t node);
    mw_help (*helps)(const void *goal, size_t node); /* as of the last survey */
    /* These may be NULL. The last asks ahead for rows that will follow the round's. */
    mw_status (*survey)(void *goal, bool *is_enough);
    double (*gain)(const void *goal, size_t node);
    mw_status (*guess)(void *goal);
} mw_goal;

typedef struct {
    mw_search search;
    const mw_goal *goal;
    void *user;
    bool has_run;
    mw_heap round;
} mw_lookahead;

/* Call after setting the search's `work` and `prompt`, and any of its edits. */
mw_status mw_lookahead_begin(mw_lookahead *ahead, const mw_goal *goal, void *user);
/* The first call takes in the nodes that are open already. */
mw_status mw_lookahead_run(mw_lookahead *ahead);
void mw_lookahead_release(mw_lookahead *ahead);
double mw_lookahead_bound(const mw_lookahead *ahead, size_t node);

#endif
