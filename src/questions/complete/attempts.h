/* exact_rules. Each attempt draws as if there were no rule. At a dead end, all that the rule
 * refuses there is remembered, and the next attempt starts again without it. So the first that gets
 * through is a draw from the model, after the settings, given that the whole text is valid. */
#ifndef MW_ATTEMPTS_H
#define MW_ATTEMPTS_H

#include "rules/lessons.h"
#include "search/search.h"

typedef struct {
    mw_search search; /* begun */
    mw_reader *reader;
    uint64_t stream;

    size_t failures, steps;
    enum {
        MW_ATTEMPTING,
        MW_ATTEMPT_ENDED, /* the text has ended where it may */
        MW_ATTEMPT_CUT,   /* by an end token, or by the limit on tokens */
        MW_ATTEMPTS_SPENT
    } outcome;
    mw_tokens path; /* empty until the attempt has a cover */
    mw_key key;
    mw_lessons lessons;
    double *covers, *row, *weights; /* each has room for all covers or all tokens */
    uint32_t *cover_mask, *mask;
    size_t cover_count;
} mw_attempts;

mw_status mw_attempts_run(mw_attempts *attempts);
void mw_attempts_release(mw_attempts *attempts);

#endif
