/* Going back when a rule rejects a token.
 *
 * A checkpoint is the cursor, or a later token boundary at which no rule is undecided. Text before
 * it will stay, so it may be streamed. Corrections are about paths from the last checkpoint, so the
 * next one forgets them. The cursor is a checkpoint even inside a partial match, because typed text
 * cannot be taken back; going back to it must also scale the cover, which came from the search. */
#include "generate/steps.h"

void mw_set_checkpoint(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    g->checkpoint =
        (mw_checkpoint){s->path.count, s->steps.count, s->spelled, s->typed, s->key, g->weight};
    s->corrections.trail.count = s->corrections.known.count = 0;
    s->attempts = 0;
}

/* The row after the path keeps only the share exp(`kept`). */
static mw_status go_back(mw_generator *g, double kept) {
    mw_sequence *s = &g->sequence;
    if (++s->attempts > s->most_attempts)
        return mw_fail(s->work->error, MW_ERROR_DEAD_END,
                       "the model still writes %s after %zu rewinds",
                       s->constraints->penalized ? "a banned string" : "what the schema forbids",
                       s->most_attempts);
    MW_ALLOCATED(mw_correct_trail(&s->corrections, &kept), s->work->error);
    g->rewinds++;
    g->weight = g->checkpoint.weight;
    s->path.count = g->checkpoint.path;
    s->key = g->checkpoint.key;
    s->text.count = s->spelled = g->checkpoint.text;
    s->typed = g->checkpoint.typed;
    mw_steps_truncate(&s->steps, g->checkpoint.steps);
    MW_TRY(mw_rules_follow(s));
    return s->typed ? mw_search_scale(&s->search, s->cover_draw.cover, kept) : MW_OK;
}

mw_status mw_meet_dead_end(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    if (s->row_users && s->path.count > g->checkpoint.path)
        return go_back(g, -INFINITY);
    s->is_stuck = true;
    if (s->edits_rows && !s->typed)
        mw_describe(s->work->error, MW_ERROR_DEAD_END, "every continuation is banned%s",
                    s->result->ruling ? ", impossible, or against the rule" : "");
    return MW_OK;
}

bool mw_row_is_judged(const mw_generator *g) {
    const mw_sequence *s = &g->sequence;
    return s->path.count == g->checkpoint.path ||
           mw_was_judged(&s->corrections, s->key, MW_NO_TOKEN);
}

/* A factor f that the draw did not know of lets it stand with the chance f^(1/T). */
static bool survives(const mw_generator *g, double log_factor, uint64_t salt) {
    const mw_sequence *s = &g->sequence;
    const mw_settings *settings = s->work->settings;
    mw_random random = {mw_mix(mw_mix(~s->stream, s->key.plain), g->rewinds), salt};
    return log_factor >= 0 || (!mw_takes_best(settings) &&
                               settings->temperature * log(mw_uniform(&random)) < log_factor);
}

/* What only this token owes, unless it has been charged already. */
static double own_factor(mw_generator *g, mw_key before, mw_token token, double factor) {
    if (mw_was_judged(&g->sequence.corrections, before, token))
        factor = 0;
    if (factor < 0 || !g->skips)
        return factor;
    g->skips--;
    return -INFINITY;
}

static mw_status charge(mw_generator *g, mw_key before, mw_token token, double factor) {
    mw_sequence *s = &g->sequence;
    MW_ALLOCATED(MW_PUSH(&s->corrections.known, ((mw_correction){before, token, factor, true})),
                 s->work->error);
    return MW_OK;
}

/* One token has shown that the row holds penalties, and all of them are learned at once. */
static mw_status judge_row(mw_generator *g, mw_next_tokens *row) {
    mw_sequence *s = &g->sequence;
    const mw_row_loops *loops = &s->work->sampler->loops;
    double before = mw_logits_mass(loops, row->weights);
    MW_TRY(mw_rules_penalize(s, row));
    MW_TRY(charge(g, s->key, MW_NO_TOKEN, 0));
    return go_back(g, isfinite(before) ? mw_logits_mass(loops, row->weights) - before : 0);
}

/* A token that a grammar refuses is no step of the text that it ends. */
static bool stands(mw_sequence *s, const mw_addition *addition) {
    if (addition->finish == MW_FINISH_RULE)
        s->result->finish = MW_FINISH_RULE;
    return !s->result->finish;
}

mw_status mw_judge_token(mw_generator *g, mw_next_tokens *row, mw_token token, bool *goes_on) {
    mw_sequence *s = &g->sequence;
    mw_addition addition = mw_preview(s, (mw_choice){.token = token}, false);
    mw_verdict verdict = {.is_last = mw_room(s) == 1};
    *goes_on = false;
    MW_TRY(mw_rules_judge(s, &addition, &verdict));
    if (verdict.redraw) {
        g->rewinds++; /* for fresh randomness */
        return MW_OK;
    }
    if (!mw_row_is_judged(g) && !survives(g, verdict.in_row, 0))
        return judge_row(g, row);
    /* The token's share matters only if going back could scale what came before it. */
    mw_tried drawn = {s->key, token, 0, -INFINITY};
    if (s->row_users && (s->corrections.trail.count || g->checkpoint.typed))
        drawn = mw_tried_from(&s->work->sampler->loops, s->key, row->weights, token);
    double factor = own_factor(g, s->key, token, verdict.own);
    if (!survives(g, factor, 1)) {
        MW_TRY(charge(g, s->key, token, factor));
        return go_back(g, mw_log_add(drawn.others, drawn.own + factor));
    }
    MW_ALLOCATED(!s->row_users || MW_PUSH(&s->corrections.trail, drawn), s->work->error);
    *goes_on = stands(s, &addition);
    return MW_OK;
}

mw_status mw_judge_cover(mw_generator *g, bool *goes_on) {
    mw_sequence *s = &g->sequence;
    mw_choice choice = mw_cover_choice(&s->search, s->cover_draw.cover);
    mw_key before = s->search.nodes.at[s->cover_draw.cover.node].key;
    *goes_on = !mw_new_text(s->work->vocab, choice.token, choice.typed).length;
    if (*goes_on)
        return MW_OK;
    mw_addition addition = mw_preview(s, choice, false);
    mw_verdict verdict = {.is_last = s->work->settings->max_tokens == 1};
    MW_TRY(mw_rules_judge(s, &addition, &verdict));
    double factor = own_factor(g, before, choice.token, verdict.own);
    if (!survives(g, factor, 2)) {
        MW_TRY(charge(g, before, choice.token, factor));
        return go_back(g, factor);
    }
    *goes_on = stands(s, &addition);
    return MW_OK;
}
