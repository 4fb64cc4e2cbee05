/* Chooses a cover under the sampler settings, by the cheapest route that is exact. */
#ifndef MW_COVER_H
#define MW_COVER_H

#include "search/race.h"

typedef struct {
    mw_race race;
    size_t rejections;
    bool judging;   /* `cover` has won a race, and waits for the cut-offs' verdict */
    mw_cover cover; /* its node is MW_NO_NODE if the infill sampler ends the completion */
    bool approximate;
    bool raised; /* covers have gained more than their nodes' weights allow for, so none can race */
} mw_cover_draw;

/* The narrowest question to each node that serves these settings. */
mw_need mw_cover_draw_need(const mw_settings *settings, uint64_t stream);
mw_status mw_draw_cover(mw_cover_draw *draw, mw_search *search, uint64_t stream);
void mw_cover_draw_release(mw_cover_draw *draw);

#endif
