/* The score of one text, in the steps of a question. */
#ifndef MW_SCORE_WHOLE_H
#define MW_SCORE_WHOLE_H

#include "rows/chain.h"
#include "search/search.h"

enum {
    MW_BEFORE,
    MW_AFTER,
    MW_SIDES
};

typedef struct {
    mw_prompt joined;
    mw_tokens trunks[MW_SIDES]; /* before truncation */
    size_t shared;
    bool hides_bos;
} mw_score_setup;

typedef struct {
    mw_chain chain;
    mw_search search;
} mw_score_side;

typedef struct {
    mw_score_side sides[MW_SIDES];
    double logprob, unexplored; /* once it has run */
    mw_row_source with_bos;     /* the rows as they were, if the set-up `hides_bos` */
} mw_score_state;

mw_status mw_score_set_up(const mw_work *work, const mw_request *request, mw_prompt *prompt,
                          mw_score_setup *own);
void mw_score_release_setup(mw_score_setup *own);
mw_status mw_score_begin(mw_score_state *s, mw_work *work, const mw_prompt *prompt,
                         const mw_score_setup *own);
mw_status mw_score_run(mw_score_state *s);
void mw_score_release(mw_score_state *s);

#endif
