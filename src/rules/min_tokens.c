/* min_tokens holds the text open wherever its other rules let it go on. End tokens are left to the
 * sampler, which removes them from a lone row too. */
#include "rules/rule.h"

static bool applies(const mw_sequence *s) {
    return s->work->settings->min_tokens > 0;
}

static mw_status follow(void *state, mw_sequence *s) {
    (void)state;
    s->progress.may_end &= (double)s->steps.count >= s->work->settings->min_tokens;
    return MW_OK;
}

/* The factor is finite, so that a short option can still be drawn where no longer one can. */
static double weigh(void *state, const mw_sequence *s, mw_option option) {
    (void)state;
    bool is_short = (double)(s->steps.count + option.tokens) < s->work->settings->min_tokens;
    return is_short && option.may_grow ? -1e8 : 0;
}

const mw_rule mw_min_tokens_rule = {.applies = applies, .follow = follow, .weigh = weigh};
