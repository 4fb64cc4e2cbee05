#include "rows/work.h"

mw_status mw_check_interruption(const mw_work *work) {
    if (work->is_cancelled && work->is_cancelled(work->owner))
        return mw_fail(work->error, MW_ERROR_CANCELLED, "the job was cancelled");
    if (work->deadline && mw_now() > work->deadline)
        return mw_fail(work->error, MW_ERROR_DEADLINE, "no answer within timeout_ms of %.10g",
                       work->settings->timeout_ms);
    return MW_OK;
}

bool mw_is_end(const mw_work *work, mw_token token) {
    const mw_tokens *more = &work->settings->end_tokens;
    bool ends = work->vocab->pieces[token].kind == MW_TOKEN_END;
    for (size_t i = 0; i < more->count; i++)
        ends |= more->at[i] == token;
    return ends && !work->settings->ignore_eos;
}

mw_status mw_fetch(const mw_work *work, const mw_need *need, mw_model_row **row) {
    MW_TRY(mw_check_interruption(work));
    return work->rows.fetch(work->rows.self, need, row);
}

mw_status mw_ask_ahead(const mw_work *work, const mw_need *need) {
    mw_status status = mw_fetch(work, need, NULL);
    return status == MW_RUNNING ? MW_OK : status;
}

double mw_log_total(const mw_work *work, mw_model_row *row) {
    if (isnan(row->log_total))
        row->log_total = mw_logits_log_total(&work->sampler->loops, row->logits, row->top);
    return row->log_total;
}

mw_status mw_copy_row(const mw_work *work, const mw_need *need, mw_row_copy *copy,
                      mw_model_row **row) {
    mw_logits given = (*row)->logits;
    void *room = copy->row.logits.data;
    if (!room)
        room = malloc(given.count * sizeof(double));
    MW_ALLOCATED(room, work->error);
    copy->row = (mw_model_row){.logits = {room, given.count, given.wide},
                               .top = (*row)->top,
                               .log_total = mw_log_total(work, *row)};
    copy->key = need->key;
    mw_logits_fill(copy->row.logits, mw_as_row(given));
    *row = &copy->row;
    return MW_OK;
}

mw_range mw_truncated_part(const mw_work *work, const mw_token *ids, size_t length) {
    size_t context = work->engine->context, step = MW_MAX(context / 4, 1);
    size_t excess = length - MW_MIN(length, context);
    size_t first = ids[0] == mw_vocab_bos(work->vocab) && context > 1;
    return (mw_range){first, first + mw_round_up(excess, step)};
}
