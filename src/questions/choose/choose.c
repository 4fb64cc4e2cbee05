/* The probability of each text of a list, over all their spellings. */
#include "questions/choose/choose.h"

#include "base/limits.h"
#include "search/explore.h"

mw_status mw_list_set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    const mw_strings *choices = &work->settings->choices;
    size_t longest = 0;
    for (size_t i = 0; i < choices->ends.count; i++)
        longest = MW_MAX(longest, mw_string_at(choices, i).length);
    MW_TRY(mw_prompt_read(work, request, longest, &setup->prompt));
    MW_TRY(mw_constraints_build(&setup->constraints, work, &setup->prompt));
    if (mw_option_count(&setup->constraints.list))
        return MW_OK;
    return mw_fail(work->error, MW_ERROR_ARGUMENT,
                   "give choices, or a rule that allows at most %d texts", MW_MAX_LISTED);
}

mw_status mw_list_answer_begin(mw_list_answer *c, const mw_start *start, size_t top) {
    c->result = start->result;
    c->weighing = (mw_weighing){.ahead.search = {start->work, .prompt = &start->setup->prompt},
                                .list = &start->setup->constraints.list,
                                .spellings = &start->setup->constraints.spellings,
                                .top = top,
                                .every_path = !top};
    return mw_weighing_begin(&c->weighing);
}

/* The prompt's own weight is needed for the log-probabilities. */
static mw_status weigh_prompt(mw_weighing *w) {
    mw_search *search = &w->ahead.search;
    size_t room = w->top ? 0 : search->work->engine->max_rows;
    mw_status status = mw_search_explore(search, search->work->settings->tolerance);
    if (status == MW_RUNNING)
        MW_TRY(mw_spellings_guess(w->spellings, search, 0, &room));
    return status;
}

static mw_status report(mw_list_answer *c) {
    const mw_weighing *w = &c->weighing;
    size_t all = mw_option_count(w->list), count = w->top ? MW_MIN(w->top, all) : all;
    double prompt = mw_search_totals(&w->ahead.search).found;
    double most = mw_log_add(w->totals.found, w->totals.unopened);
    c->options = calloc(count, sizeof *c->options);
    c->logprobs = calloc(count, sizeof *c->logprobs);
    MW_ALLOCATED(c->options && c->logprobs, w->ahead.search.work->error);
    for (size_t i = 0; i < count; i++) {
        size_t option = w->top ? w->ranking.at[i].item : i;
        mw_text text = mw_string_at(&w->list->texts, option);
        double found = w->found[option], open = w->unopened[option];
        double upper = mw_log_add(found, open) - mw_log_add(w->totals.found, open);
        c->options[i] = (mw_suggestion){text.bytes, text.length,
                                        exp(found - (w->top ? most : w->totals.found)), exp(upper)};
        c->logprobs[i] = found - prompt;
    }
    c->result->suggestions = c->options;
    c->result->suggestion_count = count;
    c->result->logprobs = c->logprobs;
    c->result->proven = w->top && w->proven;
    c->result->unexplored = mw_unexplored(w->totals);
    return MW_OK;
}

mw_status mw_list_answer_run(mw_list_answer *c) {
    if (!c->weighing.ahead.has_run)
        MW_TRY(weigh_prompt(&c->weighing));
    MW_TRY(mw_weighing_run(&c->weighing));
    return report(c);
}

void mw_list_answer_release(mw_list_answer *c) {
    mw_weighing_release(&c->weighing);
    free(c->options);
    free(c->logprobs);
}

/* ---- The question ---- */

static mw_status begin(void *answer, const mw_start *start) {
    const mw_settings *settings = start->work->settings;
    return mw_list_answer_begin(answer, start,
                                MW_WAS_SET(settings, count) ? (size_t)settings->count : 0);
}

static mw_status run(void *answer) {
    return mw_list_answer_run(answer);
}

static void release(void *answer) {
    mw_list_answer_release(answer);
}

const mw_question_type mw_choose_question = {
    .name = "choose",
    .honours = {MW_PROMPT_SETTINGS, MW_LIST_SETTINGS, .count = 1},
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS,
    .state_size = sizeof(mw_list_answer),
    .adjust = mw_translate_rule,
    .set_up = mw_list_set_up,
    .begin = begin,
    .run = run,
    .release = release,
};
