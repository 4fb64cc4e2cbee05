#include "rows/chain.h"

/* A longer chain would push more useful rows out of the cache. */
enum {
    LONGEST_KEPT = 32
};

mw_status mw_step_weigh(const mw_work *work, mw_model_row *row, mw_step *step) {
    double total = mw_log_total(work, row);
    step->choice.logprob = mw_logit(row->logits, (size_t)step->choice.token) - total;
    if (work->settings->logprobs < 1)
        return MW_OK;
    mw_sampler_rank(work->sampler, row->logits, (size_t)work->settings->logprobs);
    const mw_candidates *list = &work->sampler->list;
    mw_choice *top = malloc(list->count * sizeof *top);
    MW_ALLOCATED(top, work->error);
    for (size_t i = 0; i < list->count; i++)
        top[i] = (mw_choice){list->ids[i], 0, list->values[i] - total};
    step->top = top;
    step->top_count = list->count;
    return MW_OK;
}

void mw_steps_truncate(mw_steps *steps, size_t count) {
    while (steps->count > count)
        free((void *)steps->at[--steps->count].top);
}

void mw_steps_release(mw_steps *steps) {
    mw_steps_truncate(steps, 0);
    free(steps->at);
}

/* Makes the window hold every token up to the chain's end that shares `next`'s truncation. */
static bool fit_window(const mw_work *work, mw_chain *chain) {
    mw_range part = mw_truncated_part(work, chain->ids, chain->next);
    size_t dropped = part.end - part.begin;
    if (chain->window.count && dropped == chain->dropped)
        return true;
    size_t end = MW_MIN(chain->end - 1, work->engine->context + dropped);
    chain->dropped = dropped;
    chain->window.count = 0;
    if (!MW_APPEND(&chain->window, chain->ids, part.begin) ||
        !MW_APPEND(&chain->window, chain->ids + part.end, end - part.end))
        return false;
    chain->key = mw_key_after(work->empty_path, chain->window.at, chain->next - dropped);
    return true;
}

static mw_need need_at(const mw_work *work, const mw_chain *chain, size_t position, mw_key key) {
    size_t top = chain->steps ? (size_t)fmax(work->settings->logprobs, 0) : 0;
    return (mw_need){.path = chain->window.at,
                     .length = position - chain->dropped,
                     .key = key,
                     .ask = MW_ASK_TOP,
                     .id = &chain->ids[position],
                     .top = top,
                     .once = chain->end - position > LONGEST_KEPT};
}

static mw_status ask_for_the_rest(const mw_work *work, const mw_chain *chain, bool kept) {
    size_t last =
        MW_MIN(chain->window.count + chain->dropped, chain->next + work->engine->max_rows - 1);
    mw_key key = chain->key;
    for (size_t position = chain->next + 1; position <= last; position++) {
        key = mw_key_after(key, &chain->ids[position - 1], 1);
        mw_need need = need_at(work, chain, position, key);
        need.once &= !kept;
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_RUNNING;
}

mw_status mw_chain_ask_ahead(const mw_work *work, mw_chain *chain) {
    if (chain->next >= chain->end)
        return MW_OK;
    chain->window.count = 0;
    MW_ALLOCATED(fit_window(work, chain), work->error);
    mw_status status = ask_for_the_rest(work, chain, true);
    return status == MW_RUNNING ? MW_OK : status;
}

static mw_status record(const mw_work *work, mw_chain *chain, mw_model_row *row) {
    mw_token token = chain->ids[chain->next];
    chain->logprob += mw_logit(row->logits, (size_t)token) - mw_log_total(work, row);
    if (!chain->steps)
        return MW_OK;
    mw_steps *steps = chain->steps;
    mw_step step = {.choice.token = token,
                    .offset = steps->count ? steps->at[steps->count - 1].offset +
                                                 steps->at[steps->count - 1].length
                                           : mw_spelled_length(work->vocab, chain->ids[0]),
                    .length = mw_spelled_length(work->vocab, token)};
    MW_ALLOCATED(MW_PUSH(steps, step), work->error);
    return mw_step_weigh(work, row, &steps->at[steps->count - 1]);
}

mw_status mw_chain_run(const mw_work *work, mw_chain *chain) {
    for (; chain->next < chain->end; chain->next++) {
        MW_ALLOCATED(fit_window(work, chain), work->error);
        mw_need need = need_at(work, chain, chain->next, chain->key);
        mw_model_row *row;
        mw_status status = mw_fetch(work, &need, &row);
        if (status != MW_OK)
            return status == MW_RUNNING ? ask_for_the_rest(work, chain, false) : status;
        MW_TRY(record(work, chain, row));
        chain->key = mw_key_after(chain->key, &chain->ids[chain->next], 1);
    }
    return MW_OK;
}
