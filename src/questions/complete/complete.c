/* The generate loop: a cover from the search, and then token after token. */
#include "questions/complete/state.h"

static mw_status read_prompt(mw_completion *c) {
    const mw_workspace *work = c->work;
    const mw_prompt *prompt = c->search.prompt;
    if (work->settings->prompt_logprobs) {
        if (!c->echo.ids)
            c->echo = (mw_chain){.ids = prompt->ids.at,
                                 .next = 1,
                                 .end = prompt->ids.count,
                                 .steps = &c->prompt_steps};
        MW_TRY(mw_chain_run(work, &c->echo));
        mw_result_of(c)->prompt_steps = c->prompt_steps.at;
        mw_result_of(c)->prompt_step_count = c->prompt_steps.count;
    }
    MW_ALLOCATED(MW_RESERVE(&c->output.text, 1) &&
                     MW_APPEND(&c->path, prompt->ids.at, prompt->trunk),
                 work->error);
    c->key = c->search.nodes.at[0].key;
    c->drafter.learned = c->path.count;
    c->stage = prompt->tail.count ? MW_NEEDS_COVER : MW_NEEDS_TOKEN;
    mw_set_checkpoint(c);
    return MW_OK;
}

static mw_status follow_guide(mw_completion *c) {
    mw_guide *guide = &c->guide;
    if (!guide->decided.count)
        MW_TRY(mw_guide_run(guide, &c->path, c->output.steps.count, mw_remaining(c)));
    if (guide->decided.count)
        return mw_take_decided(c);
    if (guide->stage != MW_GUIDE_DRAW)
        mw_result_of(c)->finish = guide->stage == MW_GUIDE_END ? MW_FINISH_RULE : MW_FINISH_LENGTH;
    return MW_OK;
}

static mw_status run(void *state) {
    mw_completion *c = state;
    mw_result *result = mw_result_of(c);
    if (c->stage == MW_NEEDS_START)
        MW_TRY(read_prompt(c));
    while (!result->finish) {
        if (c->guide.work && (c->guide.stage != MW_GUIDE_DRAW || c->guide.decided.count))
            MW_TRY(follow_guide(c));
        else if ((double)c->output.steps.count >= c->work->settings->max_tokens)
            result->finish = MW_FINISH_LENGTH;
        else if (c->stage == MW_NEEDS_COVER)
            MW_TRY(mw_draw_cover(c));
        else if (c->stage == MW_NEEDS_WEIGHT)
            MW_TRY(mw_offer_cover(c));
        else if (c->stage == MW_NEEDS_VERDICT)
            MW_TRY(mw_take_pending(c));
        else
            MW_TRY(mw_draw_token(c));
    }
    return MW_OK;
}

/* ---- For questions that build on it ---- */

void mw_completion_skip(void *state, size_t count) {
    ((mw_completion *)state)->skips = count;
}

const mw_step *mw_completion_steps(const void *state, size_t *count) {
    const mw_completion *c = state;
    *count = c->output.steps.count;
    return c->output.steps.at;
}

double mw_completion_typed_logprob(const void *state) {
    const mw_completion *c = state;
    return c->cover_is_step ? 0 : c->cover_weight - c->total;
}

/* ---- The question ---- */

static mw_status check_rule(const mw_settings *settings, const mw_engine_traits *engine,
                            mw_error *error) {
    bool draws_tokens = engine->draws_tokens && !settings->choices.ends.count;
    if (settings->infill || settings->noise)
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "%s cannot be honoured under a rule on the text",
                       settings->infill ? "infill" : "noise");
    if (draws_tokens &&
        (!engine->takes_grammars || settings->recognizer.start || settings->exact_rules))
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "a remote engine cannot honour %s",
                       settings->exact_rules ? "exact_rules" : "this rule on the text");
    return MW_OK;
}

static mw_status adjust(mw_settings *settings, const mw_engine_traits *engine, mw_error *error) {
    if (!mw_rule_count(settings))
        return MW_OK;
    MW_TRY(check_rule(settings, engine, error));
    MW_TRY(mw_rules_translate(settings, error));
    if (engine->takes_grammars && settings->grammar.at) /* its grammar starts at a token's start */
        settings->conditioning = 0;
    return MW_OK;
}

static mw_status set_up(const mw_workspace *work, const mw_request *request, mw_setup *setup) {
    const mw_settings *settings = work->settings;
    const mw_rules *rules = &((mw_watch *)setup->own)->rules;
    MW_TRY(mw_prompt_read(work, request, (size_t)settings->max_tokens, &setup->prompt));
    MW_TRY(mw_watch_build(setup->own, work, &setup->prompt));
    if (work->engine->takes_grammars && settings->grammar.at)
        setup->prompt.notes |= MW_NOTE_HANDED;
    if (!settings->exact_rules || !rules->recognizer.start || mw_option_count(&rules->list))
        return MW_OK;
    if (mw_is_greedy(settings))
        return mw_fail(work->error, MW_ERROR_ARGUMENT, "exact_rules needs a temperature above 0");
    if (mw_has_phrases(settings))
        return mw_fail(work->error, MW_ERROR_UNSUPPORTED,
                       "exact_rules cannot be honoured together with ban or phrase_bias");
    return MW_OK;
}

static void release_setup(void *watch) {
    mw_watch_release(watch);
}

static mw_status begin_rules(mw_completion *c, const mw_watch *watch) {
    const mw_rules *rules = &watch->rules;
    mw_result *result = mw_result_of(c);
    MW_TRY(mw_phrases_open(rules->shunned, &c->shunned, c->work->error));
    MW_TRY(mw_phrases_open(rules->favoured, &c->favoured, c->work->error));
    c->boost = (mw_boost){c->work, &c->favoured,
                          .gain = rules->favoured ? mw_phrases_gain(rules->favoured) : 0};
    if (result->notes & MW_NOTE_HANDED)
        result->ruling = MW_RULE_MASKED;
    if (!rules->recognizer.start && !mw_option_count(&rules->list))
        return MW_OK;
    c->guide = (mw_guide){.work = c->work,
                          .watch = watch,
                          .prompt = c->search.prompt,
                          .result = result,
                          .shunned = &c->shunned,
                          .favoured = &c->favoured,
                          .stream = mw_mix(c->stream, UINT32_MAX)}; /* apart from the loop's */
    return mw_guide_begin(&c->guide);
}

static mw_status begin(void *state, const mw_start *start) {
    mw_completion *c = state;
    const mw_watch *watch = start->setup->own;
    c->work = start->work;
    c->sample = start->sample;
    c->stream = mw_mix(mw_mix(0, start->result->seed), start->sample);
    c->output = (mw_output){.vocab = c->work->vocab,
                            .watch = watch,
                            .on_text = start->on_text,
                            .user = start->user,
                            .result = start->result};
    c->search = (mw_search){.work = c->work,
                            .prompt = &start->setup->prompt,
                            .how = mw_choosing_need(c->work->settings, c->stream),
                            .edits = true,
                            .goes_on = true,
                            .apply_rules = mw_apply_rules,
                            .user = c};
    MW_TRY(mw_search_begin(&c->search));
    return begin_rules(c, watch);
}

static bool meets_rule(mw_completion *c, const mw_result *result) {
    mw_reader *reader = &c->guide.reader;
    if (result->finish == MW_FINISH_END || result->finish == MW_FINISH_RULE)
        return true;
    if (!reader->state || reader->length < result->text_length)
        return false;
    mw_reader_back_to(reader, result->text_length);
    return mw_reader_may_end(reader);
}

/* A completion that runs out of time keeps what it has. */
static mw_status end(void *state, mw_status status, mw_result *result) {
    mw_completion *c = state;
    if (status == MW_ERROR_DEADLINE) {
        result->finish = MW_FINISH_DEADLINE;
        status = MW_OK;
    }
    mw_output_finish(&c->output, status == MW_OK && result->finish != MW_FINISH_CALLER);
    if (c->output.steps.count == 0)
        result->first_byte = result->cost;
    if (result->ruling && !meets_rule(c, result))
        result->notes |= MW_NOTE_CUT;
    if (c->work)
        mw_draft_remember(c->work, &c->path, c->output.steps.count);
    mw_search_release(&c->search);
    return status;
}

/* max_tokens is often far more than gets written, so only what is sure is taken at its word. */
static size_t growth(const void *state) {
    const mw_completion *c = state;
    const double least = 32;
    double written = (double)c->output.steps.count;
    double likely = fmax(mw_sure_tokens(c->work->settings) - written, fmax(written, least));
    return MW_MIN((size_t)likely, mw_remaining(c));
}

static void release(void *state) {
    mw_completion *c = state;
    mw_search_release(&c->search);
    mw_output_release(&c->output);
    mw_steps_truncate(&c->prompt_steps, 0);
    free(c->prompt_steps.at);
    free(c->echo.window.at);
    free(c->choosing.race.entries.at);
    free(c->path.at);
    free((void *)c->pending.top);
    free(c->noise);
    mw_reader_close(&c->shunned);
    mw_reader_close(&c->favoured);
    mw_boost_release(&c->boost);
    free(c->unruled.at);
    mw_lessons_release(&c->lessons);
    mw_guide_release(&c->guide);
    free(c->decided_path.at);
    free(c->decided.window.at);
    mw_steps_truncate(&c->decided_steps, 0);
    free(c->decided_steps.at);
}

const mw_question_type mw_complete_question = {
    .name = "complete",
    .honours = MW_PROMPT_SETTINGS MW_EDIT_SETTINGS MW_PHRASE_SETTINGS MW_LIST_SETTINGS
    "temperature top_k top_p min_p typical_p epsilon_cutoff eta_cutoff temperature_last infill "
    "top_n_sigma xtc_probability xtc_threshold exact_rules "
    "float64 seed noise max_tokens min_tokens stop end_tokens ignore_eos min_confidence "
    "logprobs prompt_logprobs draft ahead",
    .no_bearing = MW_LISTS,
    .setup_size = sizeof(mw_watch),
    .state_size = sizeof(mw_completion),
    .adjust = adjust,
    .set_up = set_up,
    .release_setup = release_setup,
    .begin = begin,
    .run = run,
    .end = end,
    .release = release,
    .growth = growth,
};
