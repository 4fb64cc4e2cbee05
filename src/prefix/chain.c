#include "prefix/chain.h"

/* A longer chain would push more useful rows out of the cache. */
enum {
    LONGEST_KEPT = 32
};

mw_status mw_step_weigh(const mw_inquiry *inquiry, mw_model_row *row, mw_step *step) {
    double total = mw_log_total(inquiry, row);
    step->choice.logprob = mw_logit(row->logits, (size_t)step->choice.token) - total;
    if (inquiry->settings->logprobs < 1)
        return MW_OK;
    mw_sampler_rank(inquiry->sampler, row->logits, (size_t)inquiry->settings->logprobs);
    const mw_candidates *list = &inquiry->sampler->list;
    mw_choice *top = malloc(list->count * sizeof *top);
    MW_ALLOCATED(top, inquiry->error);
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

/* Makes the window hold every token up to the chain's end that shares `next`'s truncation. */
static bool place_window(const mw_inquiry *inquiry, mw_chain *chain) {
    mw_range part = mw_truncated_part(inquiry, chain->ids, chain->next);
    size_t dropped = part.end - part.begin;
    if (chain->window.count && dropped == chain->dropped)
        return true;
    size_t end = MW_MIN(chain->end - 1, inquiry->engine->context + dropped);
    chain->dropped = dropped;
    chain->window.count = 0;
    if (!MW_APPEND(&chain->window, chain->ids, part.begin) ||
        !MW_APPEND(&chain->window, chain->ids + part.end, end - part.end))
        return false;
    chain->key = mw_key_after(inquiry->empty_path, chain->window.at, chain->next - dropped);
    return true;
}

static mw_need need_at(const mw_inquiry *inquiry, const mw_chain *chain, size_t position,
                       mw_key key) {
    size_t top = chain->steps ? (size_t)fmax(inquiry->settings->logprobs, 0) : 0;
    return (mw_need){.path = chain->window.at,
                     .length = position - chain->dropped,
                     .key = key,
                     .ask = MW_ASK_TOP,
                     .id = &chain->ids[position],
                     .top = top,
                     .once = chain->end - position > LONGEST_KEPT};
}

static mw_status ask_for_the_rest(const mw_inquiry *inquiry, const mw_chain *chain) {
    size_t last =
        MW_MIN(chain->window.count + chain->dropped, chain->next + inquiry->engine->max_rows - 1);
    mw_key key = chain->key;
    for (size_t position = chain->next + 1; position <= last; position++) {
        key = mw_key_after(key, &chain->ids[position - 1], 1);
        mw_need need = need_at(inquiry, chain, position, key);
        MW_TRY(mw_ask_ahead(inquiry, &need));
    }
    return MW_RUNNING;
}

static mw_status record(const mw_inquiry *inquiry, mw_chain *chain, mw_model_row *row) {
    mw_token token = chain->ids[chain->next];
    chain->logprob += mw_logit(row->logits, (size_t)token) - mw_log_total(inquiry, row);
    if (!chain->steps)
        return MW_OK;
    mw_steps *steps = chain->steps;
    mw_step step = {.choice.token = token,
                    .offset = steps->count ? steps->at[steps->count - 1].offset +
                                                 steps->at[steps->count - 1].length
                                           : mw_spelled_length(inquiry->vocab, chain->ids[0]),
                    .length = mw_spelled_length(inquiry->vocab, token)};
    MW_ALLOCATED(MW_PUSH(steps, step), inquiry->error);
    return mw_step_weigh(inquiry, row, &steps->at[steps->count - 1]);
}

mw_status mw_chain_run(const mw_inquiry *inquiry, mw_chain *chain) {
    for (; chain->next < chain->end; chain->next++) {
        MW_ALLOCATED(place_window(inquiry, chain), inquiry->error);
        mw_need need = need_at(inquiry, chain, chain->next, chain->key);
        mw_model_row *row;
        mw_status status = inquiry->fetch(inquiry->job, &need, &row);
        if (status != MW_OK)
            return status == MW_RUNNING ? ask_for_the_rest(inquiry, chain) : status;
        MW_TRY(record(inquiry, chain, row));
        chain->key = mw_key_after(chain->key, &chain->ids[chain->next], 1);
    }
    return MW_OK;
}
