/* What the parts of the generate loop share. */
#ifndef MW_COMPLETION_STATE_H
#define MW_COMPLETION_STATE_H

#include "questions/complete/boost.h"
#include "questions/complete/complete.h"
#include "questions/complete/draft.h"
#include "questions/complete/guide.h"

typedef struct {
    mw_mark mark;
    size_t path;
    mw_key key;
    double weight;
    bool before_cover;
} mw_checkpoint;

typedef struct {
    const mw_workspace *work;
    mw_search search;
    uint64_t sample, stream;
    mw_output output;

    mw_chain echo;
    mw_steps prompt_steps;
    mw_choosing choosing;
    enum {
        MW_NEEDS_START,
        MW_NEEDS_COVER,
        MW_NEEDS_WEIGHT,
        MW_NEEDS_TOKEN,
        MW_NEEDS_VERDICT /* on the confidence that `pending` would leave */
    } stage;
    mw_step pending;
    mw_tokens path;
    mw_key key;
    double weight;       /* the log-probability of the path, given the trunk */
    double cover_weight; /* the part of that which is the cover's */
    double total;       /* the prompt's, or a bound above it that min_confidence has found enough */
    bool cover_is_step; /* it passes the cursor */
    mw_drafter drafter;
    double *noise;

    mw_reader shunned, favoured; /* closed where there are no such phrases */
    mw_boost boost;
    bool has_boosted_covers;
    MW_ARRAY(size_t) unruled; /* nodes whose covers have yet to meet the rules */
    mw_lessons lessons;
    mw_checkpoint checkpoint;
    size_t rewinds, rewinds_here, skips;

    mw_guide guide; /* without `work` if there is no rule */
    size_t untyped; /* bytes of the tail that the guide's tokens have yet to spell */
    mw_tokens decided_path;
    mw_chain decided; /* weighs the guide's tokens */
    mw_steps decided_steps;
} mw_completion;

static inline mw_result *mw_result_of(const mw_completion *c) {
    return c->output.result;
}

/* ---- take.c ---- */

/* How many more tokens the settings and the context allow. */
size_t mw_remaining(const mw_completion *c);
mw_status mw_extend_path(mw_completion *c, mw_token token);
/* Makes the step the next to be taken. Its alternatives are the completion's from now on. */
void mw_offer(mw_completion *c, mw_step step, double weight);
bool mw_needs_only_verdicts(const mw_settings *settings);
mw_status mw_take_pending(mw_completion *c);
/* Takes what the guide has decided. */
mw_status mw_take_decided(mw_completion *c);
/* Gives a step that passes the cursor its alternatives. */
mw_status mw_list_other_covers(mw_search *search, double total, mw_step *step);

/* ---- rewind.c ---- */

void mw_set_checkpoint(mw_completion *c);
/* The row after the path keeps only the share exp(`kept`). */
mw_status mw_rewind(mw_completion *c, double kept);
/* These take out what is known to be shunned. */
mw_status mw_shun_in_row(mw_completion *c, mw_logits logits);
mw_status mw_shun_in_covers(mw_completion *c, size_t node);
/* These let what was drawn stand, or learn from it and rewind. A token that `ends` writes nothing.
 */
mw_status mw_judge_token(mw_completion *c, mw_logits logits, mw_token token, bool ends,
                         bool *stands);
mw_status mw_judge_cover(mw_completion *c, bool *stands);

/* ---- favour.c ---- */

/* Call with the row once `c->boost` is not running, or has run. */
mw_status mw_favour_in_row(mw_completion *c, mw_logits logits);
mw_status mw_favour_covers(mw_completion *c);

/* ---- draw.c ---- */

mw_status mw_apply_rules(void *completion, mw_search *search, size_t node);
mw_status mw_draw_cover(mw_completion *c);
mw_status mw_offer_cover(mw_completion *c);
mw_status mw_draw_token(mw_completion *c);

#endif
