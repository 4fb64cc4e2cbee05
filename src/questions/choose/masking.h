/* What an engine that masks token by token would choose from a list, for comparison. It is given
 * the prompt's end exactly, so only the masking differs. */
#ifndef MW_MASKING_H
#define MW_MASKING_H

#include "search/search.h"

typedef struct {
    mw_token token;
    uint32_t state;
    double weight;
} mw_allowed;

typedef struct {
    mw_search search; /* begun */
    const mw_list *list;
    double *chances; /* of each option */
    size_t *only;    /* for each state of the trie: the one option at or under it, if so */
    MW_ARRAY(uint32_t) states; /* of each node */
    MW_ARRAY(mw_allowed) allowed;
    size_t next;     /* node */
    double heaviest; /* of the tokens allowed so far */
} mw_masking;

mw_status mw_masking_run(mw_masking *masking);
void mw_masking_release(mw_masking *masking);

#endif
