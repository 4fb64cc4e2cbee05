/* llama-server's `infill` sampler, which editors' plug-ins ask for: it ends a completion as soon
 * as the model is unsure. */
#ifndef MW_INFILL_H
#define MW_INFILL_H

#include "sample/candidates.h"

/* The new bytes of a candidate, and whether it is an end token. */
typedef mw_piece (*mw_candidate_text)(const void *context, int32_t id);

/* Returns false if nothing is likely enough, so that the completion should end. */
bool mw_infill_cut(mw_candidates *list, mw_candidate_text text, const void *context);

#endif
