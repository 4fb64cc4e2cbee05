/* A goal of the search past the cursor: sorts the weight of every spelling by the option of a list
 * that it counts for. An option's weight lies between what was found for it, and that plus the
 * bounds of the unopened nodes that could still lead to it. All weights are logs. */
#ifndef MW_WEIGHING_H
#define MW_WEIGHING_H

#include "search/lookahead.h"
#include "search/spellings.h"

typedef struct {
    mw_lookahead ahead; /* a node's place is its standing's index */
    const mw_list *list;
    const mw_spellings *spellings;
    size_t top;      /* to prove the order of this many; 0 to weigh all within the tolerance */
    bool every_path; /* with that, follow each option's own spelling however unlikely */

    /* For each option. `lead` is the caller's, and is added to its weight for the ranking. */
    double *found, *unopened, *lead;
    mw_totals totals;
    mw_heap ranking; /* the options, best first */
    bool proven;

    MW_ARRAY(mw_standing) standings;
    size_t surveyed;                /* nodes */
    double *above;                  /* for each state of the trie: unopened at or above it */
    double *gains;                  /* and the most that the settings can add after it */
    double word_end_gain;           /* of a token that shows a word to have ended */
    bool *doubted, *leads_to_doubt; /* for each option, and for each state */
    mw_bytes text;
} mw_weighing;

/* Call after setting the search as for mw_lookahead_begin, and the four fields after it. */
mw_status mw_weighing_begin(mw_weighing *w);
mw_status mw_weighing_run(mw_weighing *w);
void mw_weighing_release(mw_weighing *w);

/* Call before running, to draw an option under the sampler settings; and then after. */
void mw_weighing_prepare_draw(mw_weighing *w, uint64_t stream);
mw_status mw_weighing_draw(mw_weighing *w, uint64_t stream, size_t *option);

#endif
