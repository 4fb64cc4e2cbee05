/* A chosen token joins the path and the text. */
#include "questions/complete/state.h"

size_t mw_remaining(const mw_completion *c) {
    size_t context = c->work->engine->context;
    size_t length = MW_MAX(c->path.count, c->search.prompt->trunk);
    size_t allowed = (size_t)c->work->settings->max_tokens - c->output.steps.count;
    return MW_MIN(allowed, context - MW_MIN(length, context));
}

mw_status mw_extend_path(mw_completion *c, mw_token token) {
    MW_ALLOCATED(MW_PUSH(&c->path, token), c->work->error);
    c->key = mw_key_after(c->key, &token, 1);
    return MW_OK;
}

static mw_status read_phrases(mw_completion *c, mw_text text) {
    if (c->shunned.state)
        mw_reader_read(&c->shunned, text);
    if (c->favoured.state)
        mw_reader_read(&c->favoured, text);
    mw_phrases_pass_boundary(&c->favoured);
    MW_ALLOCATED(mw_phrases_are_sound(&c->shunned) && mw_phrases_are_sound(&c->favoured),
                 c->work->error);
    return MW_OK;
}

/* Takes a token that passes the cursor, and sets the result's `finish` if it is the last. The guide
 * has read what it decided itself, and none of that ends the text unless it has no bytes. */
static mw_status take(mw_completion *c, mw_step step, bool decided) {
    const mw_workspace *work = c->work;
    mw_result *result = mw_result_of(c);
    bool ends = mw_is_end(work, step.choice.token);
    if (decided && c->guide.stage != MW_GUIDE_DRAW)
        ends &= !mw_spelled_length(work->vocab, step.choice.token);
    if (!c->output.text.count)
        result->first_byte = result->cost;
    mw_sequel sequel = mw_output_foresee(&c->output, step.choice, ends);
    MW_ALLOCATED(mw_output_add(&c->output, step, sequel), work->error);
    MW_TRY(mw_extend_path(c, step.choice.token));
    MW_TRY(read_phrases(c, sequel.text));
    if (c->guide.work && !decided)
        mw_guide_read(&c->guide, sequel.text);
    bool adds_text = c->output.steps.at[c->output.steps.count - 1].length > 0;
    bool unsure = c->weight - c->total < log(work->settings->min_confidence);
    if (adds_text && unsure && c->output.watch->cuts_when_unsure) {
        mw_output_cut_at_word(&c->output);
        result->finish = MW_FINISH_CONFIDENCE;
    } else if (ends || sequel.stops) {
        result->finish = ends ? MW_FINISH_END : MW_FINISH_STOP;
    } else if (!mw_phrases_are_pending(&c->shunned)) {
        mw_set_checkpoint(c);
        if (!mw_output_stream(&c->output))
            result->finish = MW_FINISH_CALLER;
    }
    return MW_OK;
}

/* ---- A token that was drawn ---- */

void mw_offer(mw_completion *c, mw_step step, double weight) {
    c->pending = step;
    c->weight += weight;
    c->stage = MW_NEEDS_VERDICT;
}

/* Unless its value is wanted, the prompt's weight is searched for only as far as each token's
 * verdict needs. */
bool mw_needs_only_verdicts(const mw_settings *settings) {
    return settings->min_confidence > 0 && settings->logprobs < 0 &&
           !mw_was_set(settings, "tolerance") && !mw_rule_count(settings);
}

mw_status mw_take_pending(mw_completion *c) {
    const mw_settings *settings = c->work->settings;
    mw_step step = c->pending;
    if (c->search.prompt->tail.count && mw_needs_only_verdicts(settings)) {
        MW_TRY(mw_search_compare(&c->search, c->weight - log(settings->min_confidence),
                                 settings->tolerance, &c->total));
        mw_step *first = c->output.steps.count ? c->output.steps.at : &step;
        if (c->cover_is_step)
            first->choice.logprob = c->cover_weight - c->total;
    }
    c->pending.top = NULL;
    c->stage = MW_NEEDS_TOKEN;
    return take(c, step, false);
}

/* A cover's alternatives are the other covers that add a byte, and its probability is under q. */
mw_status mw_list_other_covers(mw_search *search, double total, mw_step *step) {
    const mw_vocab *vocab = search->work->vocab;
    size_t wanted = (size_t)search->work->settings->logprobs;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, wanted + search->nodes.count);
    mw_choice *top = malloc(wanted * sizeof *top);
    MW_ALLOCATED(top, search->work->error);
    step->top = top;
    for (size_t i = 0; i < search->list.count && step->top_count < wanted; i++) {
        mw_cover cover = mw_search_listed(search, search->list.ids[i]);
        mw_choice choice = {mw_cover_token(search, cover),
                            (uint32_t)mw_typed_after(search, cover.node),
                            search->list.values[i] - total};
        if (mw_spelled_length(vocab, choice.token) > choice.typed)
            top[step->top_count++] = choice;
    }
    return MW_OK;
}

/* ---- Tokens that the guide has decided ---- */

/* They need rows only for their log-probabilities, and then those come in one pass. */
static mw_status weigh_decided(mw_completion *c) {
    const mw_workspace *work = c->work;
    const mw_tokens *decided = &c->guide.decided;
    if (c->untyped) {
        MW_TRY(mw_search_explore(&c->search, work->settings->tolerance));
        c->total = mw_search_totals(&c->search).found;
    }
    if (!c->decided.ids) {
        size_t count = MW_MIN(decided->count, mw_remaining(c) + c->untyped);
        c->decided_path.count = 0;
        MW_ALLOCATED(MW_APPEND(&c->decided_path, c->path.at, c->path.count) &&
                         MW_APPEND(&c->decided_path, decided->at, count),
                     work->error);
        c->decided = (mw_chain){.ids = c->decided_path.at,
                                .next = c->path.count,
                                .end = MW_MIN(c->decided_path.count, work->engine->context),
                                .steps = &c->decided_steps};
    }
    return mw_chain_run(work, &c->decided);
}

static mw_status take_one_decided(mw_completion *c, mw_step step) {
    size_t length = mw_spelled_length(c->work->vocab, step.choice.token);
    size_t typed = MW_MIN(length, c->untyped);
    c->untyped -= typed;
    c->weight += step.choice.logprob;
    if (!typed)
        return take(c, step, true);
    free((void *)step.top);
    if (typed == length)
        return mw_extend_path(c, step.choice.token);
    step = (mw_step){.choice = {step.choice.token, (uint32_t)typed, c->weight - c->total}};
    if (c->work->settings->logprobs > 0)
        MW_TRY(mw_list_other_covers(&c->search, c->total, &step));
    return take(c, step, true);
}

mw_status mw_take_decided(mw_completion *c) {
    mw_tokens *decided = &c->guide.decided;
    mw_result *result = mw_result_of(c);
    if (c->stage == MW_NEEDS_COVER)
        c->untyped = c->search.prompt->tail.count;
    c->stage = MW_NEEDS_TOKEN;
    if (mw_wants_weights(c->work->settings))
        MW_TRY(weigh_decided(c));
    for (size_t i = 0; i < decided->count && !result->finish; i++) {
        mw_step step = {.choice = {decided->at[i], 0, NAN}};
        if (!mw_remaining(c)) {
            result->finish = MW_FINISH_LENGTH;
            break;
        }
        if (i < c->decided_steps.count) {
            step = c->decided_steps.at[i];
            c->decided_steps.at[i].top = NULL;
        }
        MW_TRY(take_one_decided(c, step));
    }
    mw_steps_truncate(&c->decided_steps, 0);
    free(c->decided.window.at);
    c->decided = (mw_chain){0};
    c->drafter.learned = c->path.count;
    decided->count = 0;
    return MW_OK;
}
