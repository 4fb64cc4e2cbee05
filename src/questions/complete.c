/* A completion: the generate loop, with all its settings. */
#include "generate/generator.h"
#include "questions/question.h"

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
    MW_TRY(mw_translate_rule(settings, engine, error));
    if (engine->takes_grammars && settings->grammar.at) /* its grammar starts at a token's start */
        settings->conditioning = 0;
    return MW_OK;
}

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    const mw_settings *settings = work->settings;
    const mw_constraints *constraints = &setup->constraints;
    MW_TRY(mw_prompt_read(work, request, (size_t)settings->max_tokens, &setup->prompt));
    MW_TRY(mw_constraints_build(&setup->constraints, work, &setup->prompt));
    MW_TRY(mw_rules_set_up(&setup->rules, work, &setup->prompt));
    if (work->engine->takes_grammars && settings->grammar.at)
        setup->prompt.notes |= MW_NOTE_HANDED;
    if (settings->exact_rules && mw_is_greedy(settings) && constraints->recognizer.start &&
        !mw_option_count(&constraints->list))
        return mw_fail(work->error, MW_ERROR_ARGUMENT, "exact_rules needs a temperature above 0");
    return MW_OK;
}

static mw_status begin(void *state, const mw_start *start) {
    mw_generator *g = state;
    g->sequence = (mw_sequence){start->work, &start->setup->prompt, &start->setup->constraints,
                                &start->setup->rules, .result = start->result};
    g->output = (mw_output){start->on_text, start->user,
                            .cuts_when_unsure = start->work->settings->min_confidence > 0};
    g->sample = start->sample;
    return mw_generator_begin(g);
}

static mw_status run(void *generator) {
    return mw_generator_run(generator);
}

static mw_status end(void *generator, mw_status status, mw_result *result) {
    return mw_generator_end(generator, status, result);
}

static void release(void *generator) {
    mw_generator_release(generator);
}

/* max_tokens is often far more than gets written, so only what is sure is taken at its word. */
static size_t growth(const void *generator) {
    const mw_sequence *s = &((const mw_generator *)generator)->sequence;
    const double least = 32;
    double written = (double)s->steps.count;
    double likely = fmax(mw_sure_tokens(s->work->settings) - written, fmax(written, least));
    return MW_MIN((size_t)likely, mw_room(s));
}

const mw_question_type mw_complete_question = {
    .name = "complete",
    /* clang-format off */
    .honours = {MW_PROMPT_SETTINGS, MW_EDIT_SETTINGS, MW_PHRASE_SETTINGS, MW_LIST_SETTINGS,
                .temperature = 1, .top_k = 1, .top_p = 1, .min_p = 1, .typical_p = 1,
                .epsilon_cutoff = 1, .eta_cutoff = 1, .temperature_last = 1, .infill = 1,
                .top_n_sigma = 1, .xtc_probability = 1, .xtc_threshold = 1, .exact_rules = 1,
                .float64 = 1, .seed = 1, .noise = 1, .max_tokens = 1, .min_tokens = 1, .stop = 1,
                .end_tokens = 1, .ignore_eos = 1, .min_confidence = 1, .logprobs = 1,
                .prompt_logprobs = 1, .draft = 1, .ahead = 1},
    /* clang-format on */
    .no_bearing = MW_LISTS,
    .state_size = sizeof(mw_generator),
    .adjust = adjust,
    .set_up = set_up,
    .begin = begin,
    .run = run,
    .end = end,
    .release = release,
    .growth = growth,
};
