/* Judges what a schema's grammar cannot say, such as `uniqueItems`. While the text is inside such a
 * value, the loop may have to go back to before it. */
#include "rules/sequence.h"

static bool applies(const mw_sequence *s) {
    return mw_schema_needs_validator(s->work->settings->schema) &&
           !mw_option_count(&s->constraints->list);
}

static mw_status begin(void *text, void *shared, mw_sequence *s) {
    (void)shared;
    (void)text;
    s->row_users++;
    return MW_OK;
}

static void release(void *text) {
    free(((mw_bytes *)text)->at);
}

/* It comes after the grammar, so a text that is valid so far is whole JSON. */
static mw_status follow(void *state, mw_sequence *s) {
    mw_validation found;
    (void)state;
    MW_TRY(mw_validate_part(s->work->settings, (mw_text){s->text.at, s->text.count},
                            s->progress.is_valid, &found, s->work->error));
    s->progress.is_undecided |=
        found.is_pending || (s->progress.is_valid && found.is_valid != MW_YES);
    s->progress.is_valid &= found.is_valid == MW_YES;
    return MW_OK;
}

static mw_status judge(void *state, mw_sequence *s, const mw_addition *addition,
                       mw_verdict *verdict) {
    mw_bytes *text = state;
    mw_validation found;
    text->count = 0;
    MW_ALLOCATED(MW_RESERVE(text, 1) && MW_APPEND(text, s->text.at, s->text.count) &&
                     MW_APPEND(text, addition->text.bytes, addition->text.length),
                 s->work->error);
    MW_TRY(mw_validate_part(s->work->settings, (mw_text){text->at, text->count}, false, &found,
                            s->work->error));
    verdict->own += found.is_valid == MW_NO ? -INFINITY : 0;
    return MW_OK;
}

const mw_rule mw_validator_rule = {.state_size = sizeof(mw_bytes),
                                   .applies = applies,
                                   .begin = begin,
                                   .release = release,
                                   .follow = follow,
                                   .judge = judge};
