/* log M(prompt + text) - log M(prompt), where M is the trunk's probability times the weight of its
 * covers. The tokens that the two trunks share cancel, and are never scored. */
#ifndef MW_SCORE_H
#define MW_SCORE_H

#include "prefix/chain.h"
#include "prefix/search.h"

typedef struct {
    mw_prompt prompt;
    mw_tokens trunk; /* before truncation */
    mw_chain chain;
    mw_search search;
} mw_score_side;

typedef struct {
    mw_score_side before, after;
} mw_scoring;

mw_status mw_score_begin(const mw_inquiry *inquiry, const mw_request *request, mw_scoring *scoring);
mw_status mw_score_run(const mw_inquiry *inquiry, mw_scoring *scoring, mw_result *result);
void mw_score_release(mw_scoring *scoring);

#endif
