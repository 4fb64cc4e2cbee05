/* The generate loop. Each step takes what is ready, or lets the rules look at the text and then
 * draws. A draw goes: get the row, let the rules edit it, pick a token, let the rules judge it. */
#include "generate/steps.h"

static mw_status finish(mw_generator *g, mw_finish cause) {
    g->sequence.result->finish = cause;
    return MW_OK;
}

static mw_status step(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    if (g->has_cover || g->has_step)
        return mw_take_drawn(g);
    if (g->planned.count)
        return mw_take_planned(g);
    MW_TRY(mw_rules_prepare(s));
    bool has_forced_text = s->text.count > s->spelled;
    if (s->is_complete && !has_forced_text)
        return finish(g, MW_FINISH_RULE);
    if (!mw_room(s))
        return finish(g, MW_FINISH_LENGTH);
    if (s->is_complete || s->needs_split)
        return mw_plan_forced(g);
    if (s->is_stuck)
        return MW_ERROR_DEAD_END;
    if (has_forced_text)
        return mw_draw_forced_cover(g);
    return s->typed ? mw_draw_prompt_cover(g) : mw_draw_token(g);
}

mw_status mw_generator_run(mw_generator *g) {
    mw_result *result = g->sequence.result;
    MW_TRY(mw_chain_run(g->sequence.work, &g->echo));
    result->prompt_steps = g->prompt_steps.at;
    result->prompt_step_count = g->prompt_steps.count;
    for (double turn_end = mw_now() + MW_TURN_SECONDS; !result->finish;) {
        MW_TRY(step(g));
        if (!result->finish && mw_now() > turn_end)
            return MW_RUNNING;
    }
    return MW_OK;
}

mw_status mw_generator_begin(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    const mw_prompt *prompt = s->prompt;
    s->stream = mw_mix(mw_mix(0, s->result->seed), g->sample);
    s->row_users = g->skips > 0;
    if (s->work->settings->prompt_logprobs)
        g->echo = (mw_chain){prompt->ids.at, 1, prompt->ids.count, .steps = &g->prompt_steps};
    if (s->result->notes & MW_NOTE_HANDED)
        s->result->ruling = MW_RULE_MASKED;
    MW_TRY(mw_sequence_begin(s));
    g->drafter.learned = s->path.count;
    mw_set_checkpoint(g);
    return mw_output_begin(&g->output, s);
}

/* A remote engine that holds the rule says only whether it let the text end. */
static bool meets_rule(mw_sequence *s) {
    const mw_result *result = s->result;
    if (result->finish == MW_FINISH_END || result->finish == MW_FINISH_RULE)
        return true;
    s->text.count = result->text_length;
    return !(result->notes & MW_NOTE_HANDED) && mw_rules_follow(s) == MW_OK && s->progress.is_valid;
}

mw_status mw_generator_end(mw_generator *g, mw_status status, mw_result *result) {
    mw_sequence *s = &g->sequence;
    if (status == MW_ERROR_DEADLINE) {
        result->finish = MW_FINISH_DEADLINE;
        status = MW_OK;
    }
    if (!s->steps.count)
        result->first_byte = result->cost;
    if (!s->work)
        return status;
    mw_output_finish(&g->output, s, status == MW_OK && result->finish != MW_FINISH_CALLER);
    if (result->ruling && !meets_rule(s))
        result->notes |= MW_NOTE_CUT;
    s->text.at[result->text_length] = '\0';
    mw_draft_remember(s->work, &s->path, s->steps.count);
    mw_search_release(&s->search);
    return status;
}

void mw_generator_release(mw_generator *g) {
    mw_sequence_release(&g->sequence);
    free(g->echo.window.at);
    mw_steps_release(&g->prompt_steps);
    free((void *)g->step.top);
    free(g->planned.at);
    free(g->planned_chain.window.at);
    mw_steps_release(&g->planned_steps);
    mw_search_release(&g->forced_search);
    mw_cover_draw_release(&g->forced_draw);
    free(g->drafter.text.at);
    free(g->noise);
}
