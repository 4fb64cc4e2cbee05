/* Finds where the last tokens of a text have stood before, and what followed them there. */
#ifndef MW_RUNS_H
#define MW_RUNS_H

#include "text/vocab.h"

enum {
    MW_LONGEST_RUN = 24,
    MW_RUN_LEVELS = 2
};

/* A token that followed so many of the text's last tokens. */
typedef struct {
    mw_token token;
    uint32_t run;
} mw_match;
typedef MW_ARRAY(mw_match) mw_matches;

/* Hash chains over the tokens of many files, one after another. */
typedef struct {
    /* No run crosses MW_NO_TOKEN. It stands before each file, in place of one that has gone, and
     * in place of a secret. */
    mw_tokens ids;
    uint32_t *heads[MW_RUN_LEVELS];
    MW_ARRAY(uint32_t) earlier[MW_RUN_LEVELS];
} mw_runs;

/* These return false if memory is short. */
bool mw_runs_add(mw_runs *runs, const mw_token *ids, size_t count, mw_range *position);
/* Appends matches of two tokens or more, outside `left_out`. A run that is too common to tell much
 * gives none. What is found depends only on which files there are, and not on their order. */
bool mw_runs_find(const mw_runs *runs, const mw_token *path, size_t length, mw_range left_out,
                  mw_matches *found);
/* Appends every match in one text, which needs no index. */
bool mw_scan_runs(const mw_tokens *ids, const mw_token *path, size_t length, mw_matches *found);

void mw_runs_remove(mw_runs *runs, mw_range position);
/* Forgets all files. Their tokens stay where they were, so they can be added again, in order. */
void mw_runs_restart(mw_runs *runs);
void mw_runs_shrink(mw_runs *runs);
void mw_runs_release(mw_runs *runs);

#endif
