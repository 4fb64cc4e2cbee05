/* A token joins the path and the text, with its log-probability if that is wanted. */
#include "generate/steps.h"

#include "search/explore.h"

static mw_status extend_path(mw_sequence *s, mw_token token) {
    MW_ALLOCATED(MW_PUSH(&s->path, token), s->work->error);
    s->key = mw_key_after(s->key, &token, 1);
    s->typed -= MW_MIN(s->typed, mw_spelled_length(s->work->vocab, token));
    return MW_OK;
}

/* Takes a token that passes the cursor, and sets the result's `finish` if it is the last. */
static mw_status take(mw_generator *g, mw_step step, bool is_forced) {
    mw_sequence *s = &g->sequence;
    mw_result *result = s->result;
    if (!s->spelled)
        result->first_byte = result->cost;
    mw_addition addition = mw_preview(s, step.choice, is_forced);
    MW_ALLOCATED(mw_output_add(s, step, &addition), s->work->error);
    MW_TRY(extend_path(s, step.choice.token));
    MW_TRY(mw_rules_follow(s));
    bool adds_text = s->steps.at[s->steps.count - 1].length > 0;
    bool is_unsure = g->weight - g->total < log(s->work->settings->min_confidence);
    if (adds_text && is_unsure && g->output.cuts_when_unsure) {
        mw_output_cut_at_word(s);
        result->finish = MW_FINISH_CONFIDENCE;
    } else if (addition.finish) {
        result->finish = addition.finish;
    } else if (!s->progress.is_undecided) {
        mw_set_checkpoint(g);
        if (!mw_output_stream(&g->output, s))
            result->finish = MW_FINISH_CALLER;
    }
    return MW_OK;
}

/* A cover's alternatives are the other covers that add a byte, and its probability is under q. */
static mw_status list_other_covers(mw_search *search, double total, mw_step *step) {
    size_t wanted = (size_t)fmax(search->work->settings->logprobs, 0);
    if (!wanted)
        return MW_OK;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, wanted + search->nodes.count);
    mw_choice *top = malloc(wanted * sizeof *top);
    MW_ALLOCATED(top, search->work->error);
    step->top = top;
    for (size_t i = 0; i < search->list.count && step->top_count < wanted; i++) {
        mw_choice choice = mw_cover_choice(search, mw_search_listed(search, search->list.ids[i]));
        choice.logprob -= total;
        if (mw_spelled_length(search->work->vocab, choice.token) > choice.typed)
            top[step->top_count++] = choice;
    }
    return MW_OK;
}

static mw_status weigh_prompt(mw_generator *g) {
    mw_search *search = &g->sequence.search;
    MW_TRY(mw_search_explore(search, search->work->settings->tolerance));
    g->total = mw_search_totals(search).found;
    return MW_OK;
}

/* ---- What was drawn ---- */

void mw_offer(mw_generator *g, mw_step step, double weight) {
    g->step = step;
    g->weight += weight;
    g->has_step = true;
}

/* Unless its value is wanted, the prompt's weight is searched for only as far as it takes to tell
 * on which side of min_confidence each token falls. */
static bool only_compares(const mw_settings *settings) {
    return settings->min_confidence > 0 && settings->logprobs < 0 &&
           !MW_WAS_SET(settings, tolerance) && !mw_rule_count(settings);
}

static mw_status take_cover(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    g->total = NAN;
    if (mw_wants_weights(s->work->settings) && !only_compares(s->work->settings))
        MW_TRY(weigh_prompt(g));
    mw_step step = {.choice = mw_cover_choice(&s->search, s->cover_draw.cover)};
    const mw_tokens *path = mw_search_path(&s->search, s->cover_draw.cover.node);
    for (size_t i = s->path.count; i < path->count; i++)
        MW_TRY(extend_path(s, path->at[i]));
    g->has_cover = false;
    g->drafter.learned = s->path.count + 1;
    g->cover_weight = step.choice.logprob;
    g->cover_is_step = mw_spelled_length(s->work->vocab, step.choice.token) > step.choice.typed;
    if (!g->cover_is_step) {
        g->weight = g->cover_weight;
        return extend_path(s, step.choice.token);
    }
    step.choice.logprob -= g->total;
    MW_TRY(list_other_covers(&s->search, g->total, &step));
    mw_offer(g, step, g->cover_weight);
    return MW_OK;
}

mw_status mw_take_drawn(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    const mw_settings *settings = s->work->settings;
    mw_step step = g->step;
    if (g->has_cover)
        return take_cover(g);
    if (s->prompt->tail.count && only_compares(settings)) {
        MW_TRY(mw_search_compare(&s->search, g->weight - log(settings->min_confidence),
                                 settings->tolerance, &g->total));
        mw_step *first = s->steps.count ? s->steps.at : &step;
        if (g->cover_is_step)
            first->choice.logprob = g->cover_weight - g->total;
    }
    g->step.top = NULL;
    g->has_step = false;
    return take(g, step, false);
}

/* ---- Forced text ---- */

/* Its tokens need rows only for their log-probabilities, and then those come in one pass. */
static mw_status weigh_planned(mw_generator *g) {
    const mw_sequence *s = &g->sequence;
    size_t end = MW_MIN(g->planned.count, s->path.count + s->typed + mw_room(s));
    if (s->typed)
        MW_TRY(weigh_prompt(g));
    if (!g->planned_chain.ids)
        g->planned_chain =
            (mw_chain){g->planned.at, s->path.count, MW_MIN(end, s->work->engine->context),
                       .steps = &g->planned_steps};
    return mw_chain_run(s->work, &g->planned_chain);
}

static mw_status take_forced(mw_generator *g, mw_step step) {
    mw_sequence *s = &g->sequence;
    g->weight += step.choice.logprob;
    if (!s->typed)
        return take(g, step, true);
    free((void *)step.top);
    if (mw_spelled_length(s->work->vocab, step.choice.token) <= s->typed)
        return extend_path(s, step.choice.token);
    step = (mw_step){.choice = {step.choice.token, (uint32_t)s->typed, g->weight - g->total}};
    MW_TRY(list_other_covers(&s->search, g->total, &step));
    return take(g, step, true);
}

mw_status mw_take_planned(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    if (mw_wants_weights(s->work->settings))
        MW_TRY(weigh_planned(g));
    for (size_t i = 0; s->path.count < g->planned.count && mw_room(s) && !s->result->finish; i++) {
        mw_step step = {.choice = {g->planned.at[s->path.count], 0, NAN}};
        if (i < g->planned_steps.count) {
            step = g->planned_steps.at[i];
            g->planned_steps.at[i].top = NULL;
        }
        MW_TRY(take_forced(g, step));
    }
    mw_steps_truncate(&g->planned_steps, 0);
    free(g->planned_chain.window.at);
    g->planned_chain = (mw_chain){0};
    g->planned.count = 0;
    g->drafter.learned = s->path.count;
    return MW_OK;
}
