/* The tokenizer's own path through a prompt's tail and each option of a list. These paths hold most
 * of the weight, so their nodes are free to open and their rows are asked for together. */
#ifndef MW_SPELLINGS_H
#define MW_SPELLINGS_H

#include "recognizers/list.h"
#include "search/search.h"

/* A node on one option's path, and the tokens after it whose rows will be needed. */
typedef struct {
    uint64_t key;
    size_t first, count; /* in `ids` */
} mw_spelling;

typedef struct {
    mw_tokens ids;
    MW_ARRAY(mw_spelling) nodes; /* sorted by key */
    MW_ARRAY(size_t) lengths;    /* of each option, in tokens that pass the cursor */
} mw_spellings;

/* It gives MW_RUNNING at the time `until`, and goes on when it is called again. */
mw_status mw_spellings_build(mw_spellings *spellings, const mw_work *work, const mw_prompt *prompt,
                             const mw_list *list, double until);
void mw_spellings_release(mw_spellings *spellings);
/* The entries of `nodes` for a search's node: one for each option that goes through it. */
mw_range mw_spellings_through(const mw_spellings *spellings, const mw_node *node);
/* Asks ahead for the rest of those paths, but for no more than `*room` of them, which it lessens.
 */
mw_status mw_spellings_guess(const mw_spellings *spellings, mw_search *search, size_t node,
                             size_t *room);

#endif
