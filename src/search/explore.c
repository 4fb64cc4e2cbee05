#include "search/explore.h"

#include "search/guess.h"

mw_status mw_search_open(mw_search *search, size_t node) {
    const mw_work *work = search->work;
    mw_search_path(search, node);
    mw_need need =
        mw_search_need(search, search->nodes.at[node].key, search->nodes.at[node].offset);
    mw_model_row *row;
    mw_status status = mw_fetch(work, &need, &row);
    if (status == MW_RUNNING)
        MW_TRY(mw_search_guess(search, node));
    return status == MW_OK ? mw_search_split(search, node, need, row) : status;
}

/* Opens the heaviest node. If that takes a pass, so would the next ones, and they go along. */
static mw_status open_toward(mw_search *search, size_t node, double tolerance) {
    mw_status status = mw_search_open(search, node);
    if (status != MW_RUNNING)
        return status;
    if (node == 0)
        MW_TRY(mw_search_guess_first_steps(search));
    /* Some of the node itself is likely to be covers, which would let more be left. */
    double hoped = mw_log_add(mw_search_totals(search).found, search->nodes.at[node].weight - 3);
    MW_TRY(mw_search_guess_heaviest(search, hoped + log(tolerance)));
    return MW_RUNNING;
}

mw_status mw_search_compare(mw_search *search, double level, double tolerance, double *total) {
    for (;;) {
        mw_totals totals = mw_search_totals(search);
        size_t node = mw_search_heaviest(search, -INFINITY);
        *total = mw_log_add(totals.found, totals.unopened);
        if (*total <= level || totals.found > level)
            return MW_OK;
        *total = totals.found;
        bool is_within = tolerance && *total > -INFINITY && mw_unexplored(totals) <= tolerance;
        if (node == MW_NO_NODE || is_within)
            return *total > -INFINITY ? MW_OK : mw_search_dead_end(search);
        MW_TRY(open_toward(search, node, fmax(expm1(level - *total), tolerance)));
    }
}
