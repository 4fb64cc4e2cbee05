/* What rewinds have taught since the last checkpoint: for each token tried, the share of its
 * continuations that is not known to be banned. */
#ifndef MW_BANS_H
#define MW_BANS_H

#include "rows/need.h"

typedef struct {
    mw_key before; /* the path that the token follows */
    mw_token token;
    double log_value;
} mw_tried;

typedef struct {
    MW_ARRAY(mw_tried) trail;  /* the tokens being tried, with their scaled probabilities */
    MW_ARRAY(mw_tried) scales; /* a token may have several, which multiply */
} mw_bans;

void mw_bans_scale_row(const mw_bans *bans, mw_key path, mw_logits logits);
/* Learns that everything after the trail is banned, and empties it. `change` is then the log of
 * the factor for whatever came before the trail. */
bool mw_bans_learn(mw_bans *bans, double *change);

#endif
