/* Questions about q that read a search once it has reached its tolerance. */
#ifndef MW_QUESTIONS_H
#define MW_QUESTIONS_H

#include "prefix/search.h"

enum {
    MW_NEXT_BYTE_COUNT = 257
};

typedef MW_ARRAY(mw_branch) mw_branches;

/* Both add into zeroed arrays. The first needs a search that goes past the cursor. */
void mw_next_bytes(const mw_search *search, double *probabilities);
void mw_next_tokens(const mw_search *search, double *probabilities);
/* The prompt that remains once the caller has taken `path` from the trunk. */
mw_status mw_prompt_step(const mw_inquiry *inquiry, const mw_prompt *from, const mw_token *path,
                         size_t length, mw_prompt *to);
/* Every node, and the best `covers`. */
mw_status mw_explain(mw_search *search, size_t covers, mw_branches *branches);

#endif
