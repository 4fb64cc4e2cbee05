#include "questions/complete/bans.h"

void mw_bans_scale_row(const mw_bans *bans, mw_key path, mw_logits logits) {
    for (size_t i = 0; i < bans->scales.count; i++) {
        mw_tried scale = bans->scales.at[i];
        size_t id = (size_t)scale.token;
        if (mw_same_key(scale.before, path))
            mw_set_logit(logits, id, mw_logit(logits, id) + scale.log_value);
    }
}

/* If a token of probability p loses the share s, the token before it loses p times s. */
bool mw_bans_learn(mw_bans *bans, double *change) {
    double lost = 1;
    while (bans->trail.count) {
        mw_tried tried = bans->trail.at[--bans->trail.count];
        if (!MW_PUSH(&bans->scales, ((mw_tried){tried.before, tried.token, log1p(-lost)})))
            return false;
        lost *= exp(fmin(tried.log_value, 0));
    }
    *change = log1p(-lost);
    return true;
}
