/* A goal of the search past the cursor: what an engine that masks token by token would choose from
 * a list, for comparison. It is given the prompt's end exactly, so only the masking differs. */
#ifndef MW_MASKING_H
#define MW_MASKING_H

#include "recognizers/list.h"
#include "search/lookahead.h"

typedef struct {
    mw_token token;
    uint32_t state;
    double weight;
} mw_allowed;

typedef struct {
    mw_lookahead ahead; /* a node's place is a state of the list's trie */
    const mw_list *list;
    double *chances; /* of each option */
    size_t *only;    /* for each state of the trie: the one option at or under it, if so */
    MW_ARRAY(mw_allowed) allowed;
    double heaviest; /* of the tokens allowed so far */
} mw_masking;

/* Call after setting the list, and the search's `work` and `prompt`. */
mw_status mw_masking_begin(mw_masking *masking);
mw_status mw_masking_run(mw_masking *masking);
void mw_masking_release(mw_masking *masking);

#endif
