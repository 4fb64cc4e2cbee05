/* A token gains where it has followed the text's last tokens before, in this file or in another:
 *
 *     P(token) is proportional to P_model(token) * exp(weights . features(token))
 */
#ifndef MW_REPEATS_H
#define MW_REPEATS_H

#include "project/sources.h"
#include "project/weights.h"

typedef struct {
    mw_token token;
    uint32_t run[MW_SOURCE_KINDS], count[MW_SOURCE_KINDS]; /* the longest, and how often it came */
} mw_follower;

typedef struct {
    const mw_work *work;
    mw_row_source model;
    mw_row_copy last;
    const mw_sources *sources;
    mw_matches matches;
    uint32_t *positions; /* for each token, its index among the followers plus 1 */
    MW_ARRAY(mw_follower) followers;
    uint32_t at_least[MW_SOURCE_KINDS]
                     [MW_LONGEST_RUN + 2]; /* matches with a run of that length or more */
} mw_repeats;

/* Lists the followers of a path. False if memory is short. */
bool mw_find_followers(mw_repeats *repeats, const mw_vocab *vocab, const mw_token *path,
                       size_t length);
void mw_repeat_features(const mw_repeats *repeats, const mw_follower *follower, double logprob,
                        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES]);
/* Stands on the work's source of rows, and takes over from it. */
void mw_repeats_begin(mw_repeats *repeats, mw_work *work, const mw_sources *sources);
void mw_repeats_release(mw_repeats *repeats);

#endif
