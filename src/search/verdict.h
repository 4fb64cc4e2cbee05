/* Whether top-k, top-p and min-p keep one cover, judged from as few nodes as will tell. */
#ifndef MW_VERDICT_H
#define MW_VERDICT_H

#include "search/search.h"

mw_status mw_cover_is_kept(mw_search *search, mw_cover cover, bool *kept);

#endif
