#include "generate/completion.h"

#include "base/limits.h"

static mw_result *result_of(const mw_completion *c) {
    return c->output.result;
}

static bool wants_weights(const mw_settings *settings) {
    return settings->logprobs >= 0 || settings->min_confidence > 0;
}

static bool is_end(const mw_inquiry *inquiry, mw_token token) {
    const mw_tokens *more = &inquiry->settings->end_tokens;
    bool ends = inquiry->vocab->pieces[token].kind == MW_TOKEN_END;
    for (size_t i = 0; i < more->count; i++)
        ends |= more->at[i] == token;
    return ends && !inquiry->settings->ignore_eos;
}

/* ---- Checkpoints and rewinds ---- */

static void set_checkpoint(mw_completion *c) {
    c->checkpoint = (mw_checkpoint){mw_output_mark(&c->output), c->path.count, c->key,
                                    c->confidence, c->stage == MW_NEEDS_COVER};
    c->bans.trail.count = c->bans.scales.count = 0;
    c->rewinds_here = 0;
}

static mw_status rewind_to_checkpoint(mw_completion *c) {
    mw_error *error = c->inquiry->error;
    if (++c->rewinds_here > MW_MAX_REWINDS)
        return mw_fail(error, MW_ERROR_DEAD_END,
                       "the model still writes a banned string after %d rewinds", MW_MAX_REWINDS);
    double change;
    MW_ALLOCATED(mw_bans_learn(&c->bans, &change), error);
    c->rewinds++;
    mw_output_rewind(&c->output, c->checkpoint.mark);
    c->path.count = c->checkpoint.path;
    c->key = c->checkpoint.key;
    c->confidence = c->checkpoint.confidence;
    if (!c->checkpoint.before_cover)
        return MW_OK;
    c->stage = MW_NEEDS_COVER;
    return mw_search_scale(c->search, c->choosing.cover, change);
}

/* ---- Taking a token ---- */

static mw_status extend_path(mw_completion *c, mw_token token) {
    MW_ALLOCATED(MW_PUSH(&c->path, token), c->inquiry->error);
    c->key = mw_key_after(c->key, &token, 1);
    return MW_OK;
}

/* Takes a token that passes the cursor, and sets the result's `finish` if it is the last. */
static mw_status take(mw_completion *c, mw_step step) {
    const mw_inquiry *inquiry = c->inquiry;
    mw_result *result = result_of(c);
    mw_token token = step.choice.token;
    bool ends = is_end(inquiry, token);
    step.length = ends ? 0 : mw_spelled_length(inquiry->vocab, token) - step.choice.typed;
    if (!c->output.text.count)
        result->first_byte = result->cost;
    mw_text_event event;
    const char *bytes = inquiry->vocab->pieces[token].bytes + step.choice.typed;
    MW_ALLOCATED(mw_output_add(&c->output, step, bytes, &event), inquiry->error);
    MW_TRY(extend_path(c, token));
    c->confidence += step.choice.logprob;
    if (event == MW_TEXT_BANNED)
        return rewind_to_checkpoint(c);
    bool adds_text = c->output.steps.at[c->output.steps.count - 1].length > 0;
    if (adds_text && c->confidence < log(inquiry->settings->min_confidence)) {
        mw_output_cut_at_word(&c->output);
        result->finish = MW_FINISH_CONFIDENCE;
    } else if (ends || event == MW_TEXT_STOPPED) {
        result->finish = ends ? MW_FINISH_END : MW_FINISH_STOP;
    } else if (c->output.ban_state == 0) {
        set_checkpoint(c);
        if (!mw_output_stream(&c->output))
            result->finish = MW_FINISH_CALLER;
    }
    return MW_OK;
}

/* ---- The cover ---- */

static mw_status choose_cover(mw_completion *c) {
    mw_result *result = result_of(c);
    MW_TRY(mw_choose_cover(&c->choosing, c->search, mw_mix(c->stream, c->rewinds)));
    bool exact = !c->search->skipped && !c->choosing.approximate;
    result->unexplored = exact ? 0 : mw_unexplored(mw_search_totals(c->search));
    result->notes |= c->choosing.approximate ? MW_NOTE_APPROXIMATE : 0;
    if (c->choosing.cover.node == MW_NO_NODE)
        result->finish = MW_FINISH_END;
    c->stage = MW_NEEDS_WEIGHT;
    return MW_OK;
}

/* A cover's alternatives are the other covers that add a byte, and its probability is under q. */
static mw_status list_other_covers(mw_search *search, double total, mw_step *step) {
    const mw_vocab *vocab = search->inquiry->vocab;
    size_t wanted = (size_t)search->inquiry->settings->logprobs;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, wanted + search->nodes.count);
    mw_choice *top = malloc(wanted * sizeof *top);
    MW_ALLOCATED(top, search->inquiry->error);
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

static mw_status take_cover(mw_completion *c) {
    const mw_settings *settings = c->inquiry->settings;
    mw_search *search = c->search;
    mw_cover cover = c->choosing.cover;
    double total = NAN;
    if (wants_weights(settings)) {
        MW_TRY(mw_search_explore(search, settings->tolerance));
        total = mw_search_totals(search).found;
    }
    mw_step step = {.choice = {mw_cover_token(search, cover),
                               (uint32_t)mw_typed_after(search, cover.node),
                               search->nodes.at[cover.node].raw[cover.index] - total}};
    const mw_tokens *path = mw_search_path(search, cover.node);
    for (size_t i = c->path.count; i < path->count; i++)
        MW_TRY(extend_path(c, path->at[i]));
    c->stage = MW_NEEDS_TOKEN;
    if (mw_spelled_length(c->inquiry->vocab, step.choice.token) == step.choice.typed) {
        c->confidence += step.choice.logprob;
        return extend_path(c, step.choice.token);
    }
    if (settings->logprobs > 0)
        MW_TRY(list_other_covers(search, total, &step));
    return take(c, step);
}

/* ---- Later tokens ---- */

static mw_status draw_noise(mw_completion *c, mw_row *noise) {
    const mw_settings *settings = c->inquiry->settings;
    size_t size = c->inquiry->vocab->size;
    if (!settings->noise)
        return MW_OK;
    if (!c->noise)
        c->noise = malloc(size * sizeof *c->noise);
    MW_ALLOCATED(c->noise, c->inquiry->error);
    if (!settings->noise(settings->noise_user, c->sample, c->output.steps.count, c->noise, size))
        return mw_fail(c->inquiry->error, MW_ERROR_CALLBACK, "the noise function failed");
    *noise = (mw_row){c->noise, MW_F64, 1};
    return MW_OK;
}

/* The token's probability matters only if a rewind could scale what came before it. */
static mw_status add_to_trail(mw_completion *c, mw_logits logits, mw_token token) {
    const mw_kernels *kernels = &c->inquiry->sampler->kernels;
    mw_tried tried = {c->key, token, 0};
    if (c->bans.trail.count || c->checkpoint.before_cover)
        tried.log_value = mw_logit(logits, (size_t)token) -
                          mw_logits_log_total(kernels, logits, mw_logits_max(kernels, logits));
    MW_ALLOCATED(MW_PUSH(&c->bans.trail, tried), c->inquiry->error);
    return MW_OK;
}

static mw_status sample_row(mw_completion *c, mw_model_row *row, mw_token *token) {
    const mw_inquiry *inquiry = c->inquiry;
    mw_history history = {c->path.at, c->path.count, c->output.steps.count, &inquiry->vocab->ends};
    mw_chance chance = {.random.key = mw_mix(mw_mix(c->stream, c->key.plain), c->rewinds),
                        .vocab = inquiry->vocab};
    mw_logits logits;
    MW_TRY(draw_noise(c, &chance.noise));
    MW_TRY(mw_sampler_edit(inquiry->sampler, inquiry->settings, mw_as_row(row->logits), history,
                           c->bans.scales.count > 0, &logits, inquiry->error));
    mw_bans_scale_row(&c->bans, c->key, logits);
    MW_TRY(mw_sampler_pick(inquiry->sampler, inquiry->settings, logits, chance, token,
                           inquiry->error));
    bool bans = inquiry->settings->bans.ends.count && *token != MW_NO_TOKEN;
    return bans ? add_to_trail(c, logits, *token) : MW_OK;
}

static mw_status take_sampled(mw_completion *c, mw_model_row *row) {
    const mw_settings *settings = c->inquiry->settings;
    mw_step step = {.choice.logprob = NAN};
    mw_status status = sample_row(c, row, &step.choice.token);
    if (status == MW_ERROR_DEAD_END && settings->bans.ends.count) {
        if (c->path.count > c->checkpoint.path)
            return rewind_to_checkpoint(c);
        return mw_fail(c->inquiry->error, status, "every continuation is banned");
    }
    MW_TRY(status);
    if (step.choice.token == MW_NO_TOKEN) {
        result_of(c)->finish = MW_FINISH_END;
        return MW_OK;
    }
    if (wants_weights(settings))
        MW_TRY(mw_step_weigh(c->inquiry, row, &step));
    return take(c, step);
}

static mw_status take_offered(mw_completion *c) {
    mw_step step = {.choice = c->offered.at[0], .top_count = c->offered.count - 1};
    c->offered.count = 0;
    if (step.top_count) {
        mw_choice *top = malloc(step.top_count * sizeof *top);
        MW_ALLOCATED(top, c->inquiry->error);
        step.top = memcpy(top, c->offered.at + 1, step.top_count * sizeof *top);
    }
    return take(c, step);
}

static mw_status next_token(mw_completion *c) {
    const mw_inquiry *inquiry = c->inquiry;
    if (c->path.count >= inquiry->engine->context) {
        result_of(c)->finish = MW_FINISH_LENGTH;
        return MW_OK;
    }
    if (c->offered.count)
        return take_offered(c);
    mw_need need = {.path = c->path.at, .length = c->path.count, .key = c->key};
    if (inquiry->engine->narrow) {
        need.ask = MW_ASK_TOKEN;
        need.seed = c->stream;
    }
    mw_model_row *row;
    MW_TRY(inquiry->fetch(inquiry->job, &need, &row));
    return take_sampled(c, row);
}

/* ---- The loop ---- */

static mw_status start(mw_completion *c) {
    const mw_inquiry *inquiry = c->inquiry;
    const mw_prompt *prompt = c->search->prompt;
    if (inquiry->settings->prompt_logprobs) {
        if (!c->echo.ids)
            c->echo = (mw_chain){prompt->ids.at, 1, prompt->ids.count, .steps = &c->prompt_steps};
        MW_TRY(mw_chain_run(inquiry, &c->echo));
        result_of(c)->prompt_steps = c->prompt_steps.at;
        result_of(c)->prompt_step_count = c->prompt_steps.count;
    }
    MW_ALLOCATED(mw_output_begin(&c->output, inquiry, prompt) &&
                     MW_APPEND(&c->path, prompt->ids.at, prompt->trunk),
                 inquiry->error);
    c->key = c->search->nodes.at[0].key;
    c->stage = prompt->tail.count ? MW_NEEDS_COVER : MW_NEEDS_TOKEN;
    set_checkpoint(c);
    return MW_OK;
}

mw_status mw_completion_run(mw_completion *completion) {
    mw_result *result = result_of(completion);
    if (completion->stage == MW_NEEDS_START)
        MW_TRY(start(completion));
    while (!result->finish) {
        if ((double)completion->output.steps.count >= completion->inquiry->settings->max_tokens)
            result->finish = MW_FINISH_LENGTH;
        else if (completion->stage == MW_NEEDS_COVER)
            MW_TRY(choose_cover(completion));
        else if (completion->stage == MW_NEEDS_WEIGHT)
            MW_TRY(take_cover(completion));
        else
            MW_TRY(next_token(completion));
    }
    return MW_OK;
}

void mw_completion_release(mw_completion *completion) {
    mw_output_release(&completion->output);
    mw_steps_truncate(&completion->prompt_steps, 0);
    free(completion->prompt_steps.at);
    free(completion->echo.window.at);
    free(completion->choosing.race.entries.at);
    free(completion->path.at);
    free(completion->noise);
    free(completion->bans.trail.at);
    free(completion->bans.scales.at);
    free(completion->offered.at);
}
