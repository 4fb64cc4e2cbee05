/* Opening nodes: one, or the heaviest until enough is known. */
#include "search/search.h"

mw_status mw_search_open(mw_search *search, size_t node) {
    const mw_workspace *work = search->work;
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

static bool is_within(mw_totals totals, double tolerance) {
    return totals.found > -INFINITY && mw_unexplored(totals) <= tolerance;
}

mw_status mw_search_explore(mw_search *search, double tolerance) {
    for (size_t node; (node = mw_search_heaviest(search, -INFINITY)) != MW_NO_NODE;) {
        if (tolerance > 0 && is_within(mw_search_totals(search), tolerance))
            break;
        MW_TRY(open_toward(search, node, tolerance));
    }
    return mw_search_totals(search).found > -INFINITY ? MW_OK : mw_search_dead_end(search);
}

mw_status mw_search_compare(mw_search *search, double level, double tolerance, double *total) {
    for (;;) {
        mw_totals totals = mw_search_totals(search);
        size_t node = mw_search_heaviest(search, -INFINITY);
        bool ended = node == MW_NO_NODE || is_within(totals, tolerance);
        *total = mw_log_add(totals.found, totals.unopened);
        if (*total <= level || totals.found > level)
            return MW_OK;
        if (ended) {
            *total = totals.found;
            return MW_OK;
        }
        MW_TRY(open_toward(search, node, fmax(expm1(level - totals.found), tolerance)));
    }
}
