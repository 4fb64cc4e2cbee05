#include "prefix/score.h"

#include "text/encode.h"

static mw_status split_joined(const mw_inquiry *inquiry, const mw_request *request,
                              mw_prompt *prompt) {
    MW_TRY(mw_check_text(request->continuation, request->continuation_length, "the text to score",
                         inquiry->error));
    mw_bytes joined = {0};
    mw_status status =
        MW_APPEND(&joined, request->text, request->text_length) &&
                MW_APPEND(&joined, request->continuation, request->continuation_length)
            ? mw_prompt_split(inquiry, request->ids, request->id_count, joined.at, joined.count,
                              prompt)
            : mw_no_memory(inquiry->error);
    free(joined.at);
    return status;
}

static size_t shared_trunk(const mw_scoring *scoring) {
    const mw_prompt *a = &scoring->before.prompt, *b = &scoring->after.prompt;
    return mw_common_tokens(a->ids.at, a->trunk, b->ids.at, b->trunk);
}

static mw_status begin_side(const mw_inquiry *inquiry, mw_score_side *side, size_t shared) {
    MW_ALLOCATED(MW_APPEND(&side->trunk, side->prompt.ids.at, side->prompt.trunk), inquiry->error);
    side->chain = (mw_chain){.ids = side->trunk.at, .next = shared, .end = side->trunk.count};
    MW_TRY(mw_prompt_fit(inquiry, &side->prompt, 0));
    side->search = (mw_search){.inquiry = inquiry, .prompt = &side->prompt, .how.ask = MW_ASK_DRAW};
    return mw_search_begin(&side->search);
}

mw_status mw_score_begin(const mw_inquiry *inquiry, const mw_request *request,
                         mw_scoring *scoring) {
    MW_TRY(mw_prompt_split(inquiry, request->ids, request->id_count, request->text,
                           request->text_length, &scoring->before.prompt));
    MW_TRY(split_joined(inquiry, request, &scoring->after.prompt));
    if (!shared_trunk(scoring)) { /* a first token has a probability only after BOS */
        MW_TRY(mw_prompt_start_with_bos(inquiry, &scoring->before.prompt));
        MW_TRY(mw_prompt_start_with_bos(inquiry, &scoring->after.prompt));
    }
    size_t shared = shared_trunk(scoring);
    MW_TRY(begin_side(inquiry, &scoring->after, shared));
    return begin_side(inquiry, &scoring->before, shared);
}

/* An empty tail's only cover is the trunk. */
static mw_totals side_totals(const mw_score_side *side) {
    return side->prompt.tail.count ? mw_search_totals(&side->search) : (mw_totals){0, -INFINITY};
}

static mw_status run_side(const mw_inquiry *inquiry, mw_score_side *side) {
    MW_TRY(mw_chain_run(inquiry, &side->chain));
    if (!side->prompt.tail.count)
        return MW_OK;
    return mw_search_explore(&side->search, inquiry->settings->tolerance);
}

mw_status mw_score_run(const mw_inquiry *inquiry, mw_scoring *scoring, mw_result *result) {
    mw_score_side *before = &scoring->before, *after = &scoring->after;
    MW_TRY(run_side(inquiry, before));
    mw_status status = run_side(inquiry, after);
    /* Text that cannot follow is an answer, not a failure. */
    if (status != MW_OK && (status != MW_ERROR_DEAD_END || !after->search.nodes.at[0].opened))
        return status;
    result->logprob = after->chain.logprob + side_totals(after).found -
                      (before->chain.logprob + side_totals(before).found);
    if (isnan(result->logprob) || result->logprob == INFINITY)
        return mw_search_dead_end(&before->search);
    result->unexplored =
        fmax(mw_unexplored(side_totals(before)), mw_unexplored(side_totals(after)));
    result->notes |= after->prompt.notes;
    return MW_OK;
}

static void release_side(mw_score_side *side) {
    mw_search_release(&side->search);
    mw_prompt_release(&side->prompt);
    free(side->trunk.at);
    free(side->chain.window.at);
}

void mw_score_release(mw_scoring *scoring) {
    release_side(&scoring->before);
    release_side(&scoring->after);
}
