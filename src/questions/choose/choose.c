/* The probability of each text of a list, over all their spellings. */
#include "questions/choose/choose.h"

mw_status mw_translate_rules(mw_settings *settings, const mw_engine_traits *engine,
                             mw_error *error) {
    (void)engine;
    return mw_rules_translate(settings, error);
}

static mw_status set_up(const mw_workspace *work, const mw_request *request, mw_setup *setup) {
    const mw_strings *choices = &work->settings->choices;
    mw_choose_setup *own = setup->own;
    size_t longest = 0;
    for (size_t i = 0; i < choices->ends.count; i++)
        longest = MW_MAX(longest, mw_string_at(choices, i).length);
    MW_TRY(mw_prompt_read(work, request, longest, &setup->prompt));
    MW_TRY(mw_prompt_build_rules(work, &setup->prompt, &own->rules));
    if (!mw_option_count(&own->rules.list))
        return mw_fail(work->error, MW_ERROR_ARGUMENT,
                       "give choices, or a rule that allows at most %d texts", MW_MAX_LISTED);
    return mw_spellings_build(&own->spellings, work, &setup->prompt, &own->rules.list);
}

static void release_setup(void *setup) {
    mw_choose_setup *own = setup;
    mw_rules_release(&own->rules);
    mw_spellings_release(&own->spellings);
}

static mw_status begin(void *state, const mw_start *start) {
    const mw_settings *settings = start->work->settings;
    mw_chooser *c = state;
    c->setup = start->setup->own;
    c->result = start->result;
    c->top = mw_was_set(settings, "count") ? (size_t)settings->count : 0;
    c->search = (mw_search){.work = start->work,
                            .prompt = &start->setup->prompt,
                            .how.ask = MW_ASK_EACH,
                            .goes_on = true,
                            .beyond = MW_LIST_REACH};
    return mw_search_begin(&c->search);
}

/* The prompt's own weight is needed for the log-probabilities. */
static mw_status weigh_prompt(mw_chooser *c) {
    mw_search *search = &c->search;
    size_t room = c->top ? 0 : search->work->engine->max_rows;
    mw_status status = mw_search_explore(search, search->work->settings->tolerance);
    if (status == MW_RUNNING)
        MW_TRY(mw_spellings_guess(&c->setup->spellings, search, 0, &room));
    MW_TRY(status);
    c->weighing = (mw_weighing){.search = search,
                                .list = &c->setup->rules.list,
                                .spellings = &c->setup->spellings,
                                .top = c->top,
                                .every_path = !c->top};
    return mw_weighing_begin(&c->weighing);
}

static mw_status report(mw_chooser *c) {
    const mw_weighing *w = &c->weighing;
    size_t all = mw_option_count(w->list), count = c->top ? MW_MIN(c->top, all) : all;
    double prompt = mw_search_totals(&c->search).found;
    double most = mw_log_add(w->total_found, w->total_unopened);
    c->options = calloc(count, sizeof *c->options);
    c->logprobs = calloc(count, sizeof *c->logprobs);
    MW_ALLOCATED(c->options && c->logprobs, c->search.work->error);
    for (size_t i = 0; i < count; i++) {
        size_t option = c->top ? w->ranking.at[i].item : i;
        mw_text text = mw_string_at(&w->list->texts, option);
        double found = w->found[option], open = w->unopened[option];
        double upper = mw_log_add(found, open) - mw_log_add(w->total_found, open);
        c->options[i] = (mw_suggestion){text.bytes, text.length,
                                        exp(found - (c->top ? most : w->total_found)), exp(upper)};
        c->logprobs[i] = found - prompt;
    }
    c->result->suggestions = c->options;
    c->result->suggestion_count = count;
    c->result->logprobs = c->logprobs;
    c->result->proven = c->top && w->proven;
    c->result->unexplored = mw_unexplored((mw_totals){w->total_found, w->total_unopened});
    return MW_OK;
}

static mw_status run(void *state) {
    mw_chooser *c = state;
    if (!c->weighing.search)
        MW_TRY(weigh_prompt(c));
    MW_TRY(mw_weighing_run(&c->weighing));
    return report(c);
}

static void release(void *state) {
    mw_chooser *c = state;
    mw_weighing_release(&c->weighing);
    mw_search_release(&c->search);
    free(c->options);
    free(c->logprobs);
}

const mw_question_type mw_choose_question = {
    .name = "choose",
    .honours = MW_PROMPT_SETTINGS MW_LIST_SETTINGS "count",
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS,
    .setup_size = sizeof(mw_choose_setup),
    .state_size = sizeof(mw_chooser),
    .adjust = mw_translate_rules,
    .set_up = set_up,
    .release_setup = release_setup,
    .begin = begin,
    .run = run,
    .release = release,
};
