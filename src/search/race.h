/* Draws a cover exactly, opening only the nodes that could win: the Gumbel-max trick run from the
 * top down. It needs a temperature of at most 1, where a node's weight bounds its subtree's. */
#ifndef MW_RACE_H
#define MW_RACE_H

#include "search/search.h"

typedef struct {
    mw_heap entries; /* keyed by minus the log of their time */
    bool running;
} mw_race;

/* `stream` fixes the randomness, and must stay the same until there is a winner. */
mw_status mw_race_run(mw_race *race, mw_search *search, uint64_t stream, mw_cover *winner);
mw_status mw_cover_is_kept(mw_search *search, mw_cover cover, bool *kept);

#endif
