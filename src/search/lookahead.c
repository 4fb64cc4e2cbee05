#include "search/lookahead.h"

#include "search/explore.h"
#include "search/guess.h"

mw_status mw_lookahead_begin(mw_lookahead *ahead, const mw_goal *goal, void *user) {
    ahead->goal = goal;
    ahead->user = user;
    ahead->search.how.ask = MW_ASK_EACH;
    ahead->search.goes_on = true;
    return mw_search_begin(&ahead->search);
}

void mw_lookahead_release(mw_lookahead *ahead) {
    mw_search_release(&ahead->search);
    free(ahead->round.at);
    *ahead = (mw_lookahead){0};
}

double mw_lookahead_bound(const mw_lookahead *ahead, size_t node) {
    const mw_search *search = &ahead->search;
    return search->nodes.at[node].weight + (mw_typed_after(search, node) ? search->gain : 0) +
           (ahead->goal->gain ? ahead->goal->gain(ahead->user, node) : 0);
}

static bool gather(mw_lookahead *ahead, mw_help wanted) {
    for (size_t node = 0; node < ahead->search.nodes.count; node++)
        if (mw_search_can_open(&ahead->search, node) &&
            ahead->goal->helps(ahead->user, node) == wanted &&
            !mw_heap_push(&ahead->round, mw_lookahead_bound(ahead, node), node))
            return false;
    return true;
}

static mw_status plan_round(mw_lookahead *ahead) {
    bool is_enough = !ahead->goal->survey;
    if (!is_enough)
        MW_TRY(ahead->goal->survey(ahead->user, &is_enough));
    MW_ALLOCATED(gather(ahead, MW_NEEDED), ahead->search.work->error);
    if (ahead->round.count || is_enough)
        return MW_OK;
    MW_ALLOCATED(gather(ahead, MW_MAY_HELP), ahead->search.work->error);
    mw_heap_keep_best(&ahead->round, ahead->goal->round_nodes, log(ahead->goal->lightest));
    return MW_OK;
}

static mw_status ask_for_round(mw_lookahead *ahead) {
    for (size_t i = 0; i < ahead->round.count; i++)
        if (mw_search_can_open(&ahead->search, ahead->round.at[i].item))
            MW_TRY(mw_search_guess_node(&ahead->search, ahead->round.at[i].item));
    if (ahead->goal->guess)
        MW_TRY(ahead->goal->guess(ahead->user));
    return MW_RUNNING;
}

mw_status mw_lookahead_run(mw_lookahead *ahead) {
    mw_search *search = &ahead->search;
    for (size_t node = 0, count = search->nodes.count; !ahead->has_run && node < count; node++)
        if (mw_cover_count(&search->nodes.at[node]))
            MW_TRY(ahead->goal->take_in(ahead->user, node));
    ahead->has_run = true;
    for (;; mw_heap_pop(&ahead->round)) {
        if (!ahead->round.count)
            MW_TRY(plan_round(ahead));
        if (!ahead->round.count)
            return MW_OK;
        size_t node = ahead->round.at->item;
        if (!mw_search_can_open(search, node))
            continue;
        mw_status status = mw_search_open(search, node);
        if (status != MW_OK)
            return status == MW_RUNNING ? ask_for_round(ahead) : status;
        if (mw_cover_count(&search->nodes.at[node]))
            MW_TRY(ahead->goal->take_in(ahead->user, node));
        if (ahead->goal->one_by_one)
            ahead->round.count = 1;
    }
}
