/* Drawing: a token from its row, or a cover where some bytes are given and no token spells them. */
#include "generate/steps.h"

#include "rules/options.h"

/* ---- From a row ---- */

static mw_status draw_noise(mw_generator *g, mw_row *noise) {
    const mw_work *work = g->sequence.work;
    const mw_settings *settings = work->settings;
    size_t size = work->vocab->size;
    if (!settings->noise)
        return MW_OK;
    if (!g->noise)
        g->noise = malloc(size * sizeof *g->noise);
    MW_ALLOCATED(g->noise, work->error);
    if (!settings->noise(settings->noise_user, g->sample, g->sequence.steps.count, g->noise, size))
        return mw_fail(work->error, MW_ERROR_CALLBACK, "the noise function failed");
    *noise = (mw_row){g->noise, MW_F64, 1};
    return MW_OK;
}

static mw_status pick(mw_generator *g, mw_model_row *row, mw_next_tokens *next, mw_token *token) {
    mw_sequence *s = &g->sequence;
    const mw_work *work = s->work;
    mw_history history = {s->path.at, s->path.count, s->steps.count, work->vocab};
    mw_chance chance = {.random.key = mw_mix(mw_mix(s->stream, s->key.plain), g->rewinds),
                        .vocab = work->vocab};
    MW_TRY(mw_sampler_edit(work->sampler, work->settings, mw_as_row(row->logits), history,
                           s->edits_rows || s->row_users, &next->weights, work->error));
    MW_TRY(mw_rules_edit(s, next, mw_row_is_judged(g)));
    MW_TRY(draw_noise(g, &chance.noise));
    return mw_sampler_pick(work->sampler, work->settings, next->weights, chance, token,
                           work->error);
}

static mw_need next_row(const mw_sequence *s) {
    return (mw_need){.path = s->path.at, .length = s->path.count, .key = s->key};
}

static mw_status draw_from_row(mw_generator *g, mw_model_row *row) {
    const mw_work *work = g->sequence.work;
    mw_next_tokens next = {.range = mw_whole_vocab(work->vocab)};
    mw_step step = {.choice.logprob = NAN};
    bool goes_on = false;
    mw_status status = pick(g, row, &next, &step.choice.token);
    if (status != MW_OK)
        return status == MW_ERROR_DEAD_END ? mw_meet_dead_end(g) : status;
    if (step.choice.token == MW_NO_TOKEN) /* the infill sampler has given up */
        g->sequence.result->finish = MW_FINISH_END;
    else
        MW_TRY(mw_judge_token(g, &next, step.choice.token, &goes_on));
    if (goes_on && mw_wants_weights(work->settings)) {
        mw_need need = next_row(&g->sequence);
        MW_TRY(mw_fetch(work, &need, &row)); /* again, since a rule may have looked ahead */
        MW_TRY(mw_step_weigh(work, row, &step));
    }
    if (goes_on)
        mw_offer(g, step, step.choice.logprob);
    return MW_OK;
}

static mw_status offer_engines_token(mw_generator *g) {
    mw_drawn *drawn = g->sequence.work->drawn;
    mw_step step = {.choice = drawn->at[0], .top_count = drawn->count - 1};
    drawn->count = 0;
    if (step.top_count) {
        mw_choice *top = malloc(step.top_count * sizeof *top);
        MW_ALLOCATED(top, g->sequence.work->error);
        step.top = memcpy(top, drawn->at + 1, step.top_count * sizeof *top);
    }
    mw_offer(g, step, step.choice.logprob);
    return MW_OK;
}

mw_status mw_draw_token(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    const mw_work *work = s->work;
    if (work->drawn->count)
        return offer_engines_token(g);
    mw_need need = next_row(s);
    if (work->engine->draws_tokens) {
        need.ask = MW_ASK_TOKEN;
        need.seed = s->stream;
        need.generated = s->steps.count;
        need.remaining = mw_room(s);
    }
    mw_model_row *row;
    mw_status status = mw_fetch(work, &need, &row);
    if (status == MW_RUNNING && !work->engine->draws_tokens)
        MW_TRY(mw_ask_for_draft(&g->drafter, s, g->one_line));
    MW_TRY(status);
    return draw_from_row(g, row);
}

/* ---- From a search ---- */

/* The search may go on later, for weights. The rules have then moved on, so they edit only now. */
static mw_status draw_cover(mw_sequence *s, mw_search *search, mw_cover_draw *draw,
                            uint64_t stream) {
    MW_TRY(mw_rules_edit_covers(s, search));
    search->on_open = mw_rules_edit_covers;
    search->user = s;
    mw_status status = mw_draw_cover(draw, search, stream);
    search->on_open = NULL;
    return status;
}

mw_status mw_draw_prompt_cover(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    mw_cover_draw *draw = &s->cover_draw;
    mw_status status = draw_cover(s, &s->search, draw, mw_mix(s->stream, g->rewinds));
    if (status != MW_OK)
        return status == MW_ERROR_DEAD_END ? mw_meet_dead_end(g) : status;
    bool is_exact = !s->search.skipped && !draw->approximate;
    s->result->unexplored = is_exact ? 0 : mw_unexplored(mw_search_totals(&s->search));
    s->result->notes |= draw->approximate ? MW_NOTE_APPROXIMATE : 0;
    if (draw->cover.node != MW_NO_NODE)
        return mw_judge_cover(g, &g->has_cover);
    s->result->finish = MW_FINISH_END;
    return MW_OK;
}

/* The end of forced text is treated as a prompt's end. If no token follows, the tokenizer's own
 * path will do for all of it. */
mw_status mw_plan_forced(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    const mw_bytes *tail = &s->prompt->tail;
    mw_bytes text = {0};
    mw_prompt_release(&s->split);
    s->needs_split = false;
    mw_status status =
        MW_APPEND(&text, tail->at + tail->count - s->typed, s->typed) &&
                MW_APPEND(&text, s->text.at + s->spelled, s->text.count - s->spelled)
            ? mw_prompt_continue(s->work, &s->path, (mw_text){text.at, text.count}, &s->split)
            : mw_no_memory(s->work->error);
    free(text.at);
    MW_TRY(status);
    size_t count = s->is_complete ? s->split.ids.count : s->split.trunk;
    MW_ALLOCATED(count == s->path.count || MW_APPEND(&g->planned, s->split.ids.at, count),
                 s->work->error);
    return MW_OK;
}

static mw_status plan_cover(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    mw_choice last = mw_cover_choice(&g->forced_search, g->forced_draw.cover);
    mw_text beyond = mw_new_text(s->work->vocab, last.token, last.typed);
    s->is_complete = mw_writes_nothing(s, last);
    if (s->is_complete)
        return MW_OK;
    const mw_tokens *path = mw_search_path(&g->forced_search, g->forced_draw.cover.node);
    MW_ALLOCATED(MW_APPEND(&g->planned, path->at, path->count) && MW_PUSH(&g->planned, last.token),
                 s->work->error);
    MW_TRY(mw_force(s, beyond));
    s->needs_split = false;
    return MW_OK;
}

mw_status mw_draw_forced_cover(mw_generator *g) {
    mw_sequence *s = &g->sequence;
    if (!g->forced_search.work) {
        g->forced_search = (mw_search){.work = s->work,
                                       .prompt = &s->split,
                                       .how.ask = MW_ASK_EACH,
                                       .edits = true,
                                       .goes_on = true,
                                       .generated = s->steps.count};
        MW_TRY(mw_search_begin(&g->forced_search));
    }
    mw_status status = draw_cover(s, &g->forced_search, &g->forced_draw, mw_forced_stream(s));
    if (status != MW_OK)
        return status == MW_ERROR_DEAD_END ? mw_meet_dead_end(g) : status;
    status = plan_cover(g);
    mw_search_release(&g->forced_search);
    mw_cover_draw_release(&g->forced_draw);
    return status;
}
