/* What a rule refuses, taken out of a row or of a node's covers. */
#ifndef MW_MASK_H
#define MW_MASK_H

#include "search/search.h"

/* `bits` is from mw_rule_mask. Where the text may end, the refused tokens and the end tokens
 * become one: the likeliest of them gets all their weight. */
void mw_mask_row(const mw_workspace *work, const uint32_t *bits, bool may_end, mw_logits logits);
/* Where the text may end, the covers stay as they are, and one that is refused ends it. */
mw_status mw_mask_covers(mw_reader *reader, mw_search *search, size_t node);
bool mw_cover_is_refused(mw_reader *reader, const mw_search *search, mw_cover cover);

#endif
