#include "rules/lessons.h"

void mw_lessons_release(mw_lessons *lessons) {
    free(lessons->trail.at);
    free(lessons->learned.at);
}

void mw_lessons_scale_row(const mw_lessons *lessons, mw_key before, mw_logits logits) {
    for (size_t i = 0; i < lessons->learned.count; i++) {
        const mw_lesson *lesson = &lessons->learned.at[i];
        if (lesson->token != MW_NO_TOKEN && mw_same_key(lesson->before, before))
            mw_add_to_logit(logits, (size_t)lesson->token, lesson->log_factor);
    }
}

bool mw_lessons_have_judged(const mw_lessons *lessons, mw_key before, mw_token token) {
    for (size_t i = 0; i < lessons->learned.count; i++) {
        const mw_lesson *lesson = &lessons->learned.at[i];
        if (lesson->judged && lesson->token == token && mw_same_key(lesson->before, before))
            return true;
    }
    return false;
}

/* The others' share is summed, since 1 less the token's own would round a rare way out to none. */
mw_tried mw_tried_from(const mw_kernels *kernels, mw_key before, mw_logits logits, mw_token token) {
    double own = mw_logit(logits, (size_t)token);
    if (own == INFINITY)
        return (mw_tried){before, token, 0, -INFINITY};
    mw_set_logit(logits, (size_t)token, -INFINITY);
    double others = mw_logits_mass(kernels, logits), total = mw_log_add(own, others);
    mw_set_logit(logits, (size_t)token, own);
    return (mw_tried){before, token, own - total, others - total};
}

bool mw_lessons_learn(mw_lessons *lessons, double *kept) {
    while (lessons->trail.count) {
        mw_tried tried = lessons->trail.at[--lessons->trail.count];
        if (!MW_PUSH(&lessons->learned, ((mw_lesson){tried.before, tried.token, *kept, false})))
            return false;
        *kept = mw_log_add(tried.others, tried.own + *kept);
    }
    return true;
}
