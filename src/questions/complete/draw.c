/* Drawing the cover from the search, and each later token from its row. */
#include "questions/complete/state.h"

#include "questions/complete/mask.h"

/* ---- The cover ---- */

/* Weights may be searched for long after the cover is drawn, when the rules have moved on. But a
 * rewind may then come back for another, so the nodes wait for their rules until it does. */
mw_status mw_apply_rules(void *completion, mw_search *search, size_t node) {
    mw_completion *c = completion;
    if (c->stage != MW_NEEDS_COVER) {
        MW_ALLOCATED(MW_PUSH(&c->unruled, node), c->work->error);
        return MW_OK;
    }
    if (c->guide.reader.state)
        MW_TRY(mw_mask_covers(&c->guide.reader, search, node));
    return mw_shun_in_covers(c, node);
}

mw_status mw_draw_cover(mw_completion *c) {
    mw_result *result = mw_result_of(c);
    mw_search *search = &c->search;
    while (c->unruled.count)
        MW_TRY(mw_apply_rules(c, search, c->unruled.at[--c->unruled.count]));
    if (c->favoured.state && !c->has_boosted_covers)
        MW_TRY(mw_favour_covers(c));
    c->has_boosted_covers = true;
    MW_TRY(mw_choose_cover(&c->choosing, search, mw_mix(c->stream, c->rewinds)));
    bool exact = !search->skipped && !c->choosing.approximate, stands;
    result->unexplored = exact ? 0 : mw_unexplored(mw_search_totals(search));
    result->notes |= c->choosing.approximate ? MW_NOTE_APPROXIMATE : 0;
    if (c->choosing.cover.node == MW_NO_NODE)
        result->finish = MW_FINISH_END;
    else if (c->guide.reader.state &&
             mw_cover_is_refused(&c->guide.reader, search, c->choosing.cover))
        result->finish = MW_FINISH_RULE;
    if (result->finish)
        return MW_OK;
    MW_TRY(mw_judge_cover(c, &stands));
    c->stage = stands ? MW_NEEDS_WEIGHT : MW_NEEDS_COVER;
    return MW_OK;
}

mw_status mw_offer_cover(mw_completion *c) {
    const mw_settings *settings = c->work->settings;
    mw_search *search = &c->search;
    mw_cover cover = c->choosing.cover;
    c->total = NAN;
    if (mw_wants_weights(settings) && !mw_needs_only_verdicts(settings)) {
        MW_TRY(mw_search_explore(search, settings->tolerance));
        c->total = mw_search_totals(search).found;
    }
    c->cover_weight = search->nodes.at[cover.node].raw[cover.index];
    mw_step step = {.choice = {mw_cover_token(search, cover),
                               (uint32_t)mw_typed_after(search, cover.node),
                               c->cover_weight - c->total}};
    const mw_tokens *path = mw_search_path(search, cover.node);
    for (size_t i = c->path.count; i < path->count; i++)
        MW_TRY(mw_extend_path(c, path->at[i]));
    c->drafter.learned = c->path.count + 1;
    c->cover_is_step = mw_spelled_length(c->work->vocab, step.choice.token) > step.choice.typed;
    if (!c->cover_is_step) {
        c->stage = MW_NEEDS_TOKEN;
        c->weight = c->cover_weight;
        return mw_extend_path(c, step.choice.token);
    }
    if (settings->logprobs > 0)
        MW_TRY(mw_list_other_covers(search, c->total, &step));
    mw_offer(c, step, c->cover_weight);
    return MW_OK;
}

/* ---- Later tokens ---- */

static mw_status draw_noise(mw_completion *c, mw_row *noise) {
    const mw_settings *settings = c->work->settings;
    size_t size = c->work->vocab->size;
    if (!settings->noise)
        return MW_OK;
    if (!c->noise)
        c->noise = malloc(size * sizeof *c->noise);
    MW_ALLOCATED(c->noise, c->work->error);
    if (!settings->noise(settings->noise_user, c->sample, c->output.steps.count, c->noise, size))
        return mw_fail(c->work->error, MW_ERROR_CALLBACK, "the noise function failed");
    *noise = (mw_row){c->noise, MW_F64, 1};
    return MW_OK;
}

/* min_tokens holds the text open as long as the rule lets it go on. */
static bool may_end_here(mw_completion *c) {
    return mw_reader_may_end(&c->guide.reader) &&
           (double)c->output.steps.count >= c->work->settings->min_tokens;
}

static mw_status edit_row(mw_completion *c, mw_model_row *row, mw_logits *logits) {
    const mw_workspace *work = c->work;
    mw_history history = {c->path.at, c->path.count, c->output.steps.count, work->vocab};
    bool has_rules = c->guide.reader.state || c->shunned.state || c->favoured.state;
    MW_TRY(mw_sampler_edit(work->sampler, work->settings, mw_as_row(row->logits), history,
                           has_rules || c->skips || c->lessons.learned.count, logits, work->error));
    if (c->guide.reader.state)
        mw_mask_row(work, c->guide.mask, may_end_here(c), *logits);
    MW_TRY(mw_shun_in_row(c, *logits));
    return c->favoured.state ? mw_favour_in_row(c, *logits) : MW_OK;
}

static mw_status meet_dead_end(mw_completion *c) {
    if (c->shunned.state && c->path.count > c->checkpoint.path)
        return mw_rewind(c, -INFINITY);
    if (c->guide.reader.state && mw_reader_may_end(&c->guide.reader)) {
        mw_result_of(c)->finish = MW_FINISH_RULE;
        return MW_OK;
    }
    if (c->shunned.state || c->guide.reader.state)
        return mw_fail(c->work->error, MW_ERROR_DEAD_END, "every continuation is banned%s",
                       c->guide.reader.state ? ", impossible, or against the rule" : "");
    return MW_ERROR_DEAD_END;
}

static mw_status sample_row(mw_completion *c, mw_model_row *row) {
    const mw_workspace *work = c->work;
    mw_chance chance = {.random.key = mw_mix(mw_mix(c->stream, c->key.plain), c->rewinds),
                        .vocab = work->vocab};
    mw_step step = {.choice.logprob = NAN};
    mw_token *token = &step.choice.token;
    mw_logits logits;
    MW_TRY(edit_row(c, row, &logits));
    MW_TRY(draw_noise(c, &chance.noise));
    mw_status status =
        mw_sampler_pick(work->sampler, work->settings, logits, chance, token, work->error);
    if (status != MW_OK)
        return status == MW_ERROR_DEAD_END ? meet_dead_end(c) : status;
    if (*token == MW_NO_TOKEN) {
        mw_result_of(c)->finish = MW_FINISH_END;
        return MW_OK;
    }
    bool ends = c->guide.reader.state && mw_rule_refuses(work, c->guide.mask, *token),
         stands = true;
    if (c->shunned.state || c->skips)
        MW_TRY(mw_judge_token(c, logits, *token, ends, &stands));
    if (stands && ends)
        mw_result_of(c)->finish = MW_FINISH_RULE;
    if (!stands || ends)
        return MW_OK;
    if (mw_wants_weights(work->settings))
        MW_TRY(mw_step_weigh(work, row, &step));
    mw_offer(c, step, step.choice.logprob);
    return MW_OK;
}

static mw_status offer_drawn(mw_completion *c) {
    mw_choices *drawn = c->work->drawn;
    mw_step step = {.choice = drawn->at[0], .top_count = drawn->count - 1};
    drawn->count = 0;
    if (step.top_count) {
        mw_choice *top = malloc(step.top_count * sizeof *top);
        MW_ALLOCATED(top, c->work->error);
        step.top = memcpy(top, drawn->at + 1, step.top_count * sizeof *top);
    }
    mw_offer(c, step, step.choice.logprob);
    return MW_OK;
}

/* How many of the path's tokens from `first` on the rule would allow. */
static size_t allowed_tokens(mw_completion *c, size_t first, size_t most) {
    mw_reader *reader = &c->guide.reader;
    size_t length = reader->length, count = 0;
    if (!reader->state)
        return most;
    while (count < most &&
           mw_reader_read(reader, mw_new_text(c->work->vocab, c->path.at[first + count], 0)))
        count++;
    mw_reader_back_to(reader, length);
    return count;
}

static mw_status ask_for_draft(mw_completion *c) {
    const mw_workspace *work = c->work;
    size_t length = c->path.count,
           most = MW_MIN((size_t)work->settings->draft, mw_remaining(c) - 1);
    bool drafted = mw_draft(&c->drafter, work, &c->path, most);
    size_t count = mw_output_room(&c->output, c->path.at + length, c->path.count - length);
    count = allowed_tokens(c, length, count);
    c->path.count = length;
    MW_ALLOCATED(drafted, work->error);
    mw_need need = {.path = c->path.at, .length = length, .key = c->key};
    while (count-- > 0) {
        need.key = mw_key_after(need.key, &c->path.at[need.length++], 1);
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_RUNNING;
}

mw_status mw_draw_token(mw_completion *c) {
    const mw_workspace *work = c->work;
    if (!mw_remaining(c)) {
        mw_result_of(c)->finish = MW_FINISH_LENGTH;
        return MW_OK;
    }
    if (work->drawn->count)
        return offer_drawn(c);
    if (c->boost.running) /* before the row, which may have been dropped meanwhile */
        MW_TRY(mw_boost_run(&c->boost));
    mw_need need = {.path = c->path.at, .length = c->path.count, .key = c->key};
    if (work->engine->draws_tokens) {
        need.ask = MW_ASK_TOKEN;
        need.seed = c->stream;
        need.generated = c->output.steps.count;
        need.remaining = mw_remaining(c);
    }
    mw_model_row *row;
    mw_status status = mw_fetch(work, &need, &row);
    if (status == MW_RUNNING && !work->engine->draws_tokens)
        return ask_for_draft(c);
    return status == MW_OK ? sample_row(c, row) : status;
}
