/* A token gains where it has followed the text's last tokens before, in this file or in another:
 *
 *     P(token) is proportional to P_model(token) * exp(weights . features(token))
 *
 * `bench/fit_repeats.py` fits the weights by likelihood, on real commits. */
#ifndef MW_REPEATS_H
#define MW_REPEATS_H

#include "project/sources.h"

enum {
    MW_IN_FILE,
    MW_ELSEWHERE,
    MW_SOURCE_KINDS,

    MW_RUN_CLASSES = 7,
    MW_REPEAT_FEATURES = MW_RUN_CLASSES + 4 /* for each kind of source */
};

typedef struct {
    mw_token token;
    uint32_t run[MW_SOURCE_KINDS], count[MW_SOURCE_KINDS]; /* the longest, and how often it came */
} mw_follower;

typedef struct {
    const mw_sources *sources;
    mw_matches matches;
    uint32_t *places; /* for each token, its place among the followers plus 1 */
    MW_ARRAY(mw_follower) followers;
    uint32_t at_least[MW_SOURCE_KINDS]
                     [MW_LONGEST_RUN + 2]; /* matches with a run of that length or more */
} mw_repeats;

/* Lists the followers of a path. False if memory is short. */
bool mw_find_followers(mw_repeats *repeats, const mw_vocab *vocab, const mw_token *path,
                       size_t length);
void mw_repeat_features(const mw_repeats *repeats, const mw_follower *follower, double logprob,
                        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES]);
/* Edits a copy of the model's row, whose `log_total` is known. */
void mw_favour_followers(const mw_repeats *repeats, const mw_kernels *kernels, mw_model_row *row);
void mw_repeats_release(mw_repeats *repeats);

#endif
