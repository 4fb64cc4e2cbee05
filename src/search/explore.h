/* Opening nodes: one, or the heaviest until enough is known. */
#ifndef MW_EXPLORE_H
#define MW_EXPLORE_H

#include "search/search.h"

/* Fetches its row, and splits it. */
mw_status mw_search_open(mw_search *search, size_t node);
/* Opens nodes, best first, until the unexplored share is at most `tolerance`, or it is sure on
 * which side of `level` the covers' total weight lies. That is then at most `*total`, on the same
 * side. */
mw_status mw_search_compare(mw_search *search, double level, double tolerance, double *total);

static inline mw_status mw_search_explore(mw_search *search, double tolerance) {
    return mw_search_compare(search, NAN, tolerance, &(double){0});
}

#endif
