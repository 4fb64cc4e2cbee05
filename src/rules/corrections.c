#include "rules/corrections.h"

void mw_corrections_release(mw_corrections *corrections) {
    free(corrections->trail.at);
    free(corrections->known.at);
}

void mw_correct_row(const mw_corrections *corrections, mw_key before, mw_logits logits) {
    for (size_t i = 0; i < corrections->known.count; i++) {
        const mw_correction *each = &corrections->known.at[i];
        if (each->token != MW_NO_TOKEN && mw_same_key(each->before, before))
            mw_add_to_logit(logits, (size_t)each->token, each->log_factor);
    }
}

bool mw_was_judged(const mw_corrections *corrections, mw_key before, mw_token token) {
    for (size_t i = 0; i < corrections->known.count; i++) {
        const mw_correction *each = &corrections->known.at[i];
        if (each->judged && each->token == token && mw_same_key(each->before, before))
            return true;
    }
    return false;
}

/* The others' share is summed, since 1 less the token's own would round a rare way out to none. */
mw_tried mw_tried_from(const mw_row_loops *loops, mw_key before, mw_logits logits, mw_token token) {
    double own = mw_logit(logits, (size_t)token);
    if (own == INFINITY)
        return (mw_tried){before, token, 0, -INFINITY};
    mw_set_logit(logits, (size_t)token, -INFINITY);
    double others = mw_logits_mass(loops, logits), total = mw_log_add(own, others);
    mw_set_logit(logits, (size_t)token, own);
    return (mw_tried){before, token, own - total, others - total};
}

bool mw_correct_trail(mw_corrections *corrections, double *kept) {
    while (corrections->trail.count) {
        mw_tried tried = corrections->trail.at[--corrections->trail.count];
        if (!MW_PUSH(&corrections->known,
                     ((mw_correction){tried.before, tried.token, *kept, false})))
            return false;
        *kept = mw_log_add(tried.others, tried.own + *kept);
    }
    return true;
}
