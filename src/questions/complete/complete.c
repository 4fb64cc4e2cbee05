/* The generate loop: a cover from the search, and then token after token. */
#include "questions/complete/complete.h"

#include "base/limits.h"
#include "questions/complete/bans.h"
#include "questions/complete/draft.h"
#include "search/cover.h"

typedef struct {
    mw_mark mark;
    size_t path;
    mw_key key;
    double weight;
    bool before_cover;
} mw_checkpoint;

typedef struct {
    const mw_workspace *work;
    mw_search search;
    uint64_t sample, stream;
    mw_output output;

    mw_chain echo;
    mw_steps prompt_steps;
    mw_choosing choosing;
    enum {
        MW_NEEDS_START,
        MW_NEEDS_COVER,
        MW_NEEDS_WEIGHT,
        MW_NEEDS_TOKEN,
        MW_NEEDS_VERDICT /* on the confidence that `pending` would leave */
    } stage;
    mw_step pending;
    mw_tokens path;
    mw_key key;
    double weight;       /* the log-probability of the path, given the trunk */
    double cover_weight; /* the part of that which is the cover's */
    double total;        /* the prompt's, or a bound above it that min_confidence has found enough */
    bool cover_is_step;  /* it passes the cursor */
    mw_drafter drafter;
    double *noise;

    mw_bans bans;
    mw_checkpoint checkpoint;
    size_t rewinds, rewinds_here, skips;
} mw_completion;

static mw_result *result_of(const mw_completion *c) {
    return c->output.result;
}

static bool is_end(const mw_workspace *work, mw_token token) {
    const mw_tokens *more = &work->settings->end_tokens;
    bool ends = work->vocab->pieces[token].kind == MW_TOKEN_END;
    for (size_t i = 0; i < more->count; i++)
        ends |= more->at[i] == token;
    return ends && !work->settings->ignore_eos;
}

/* ---- Checkpoints and rewinds ----
 *
 * A checkpoint is the cursor, or a later token boundary at which no ban is partly matched. Text
 * before it cannot be part of a banned string, so it may be streamed, and no rewind need pass it.
 * What rewinds have learned is about paths from the last checkpoint, so the next one forgets it.
 * The cursor is a checkpoint even inside a partial match, because typed text cannot be taken back;
 * a rewind to it must also scale the cover, which was drawn from the search and not from a row. */

static void set_checkpoint(mw_completion *c) {
    c->checkpoint = (mw_checkpoint){.mark = mw_output_mark(&c->output),
                                    .path = c->path.count,
                                    .key = c->key,
                                    .weight = c->weight,
                                    .before_cover = c->stage == MW_NEEDS_COVER};
    c->bans.trail.count = c->bans.scales.count = 0;
    c->rewinds_here = 0;
}

static mw_status rewind_to_checkpoint(mw_completion *c) {
    mw_error *error = c->work->error;
    if (++c->rewinds_here > MW_MAX_REWINDS)
        return mw_fail(error, MW_ERROR_DEAD_END,
                       "the model still writes a banned string after %d rewinds", MW_MAX_REWINDS);
    double change;
    MW_ALLOCATED(mw_bans_learn(&c->bans, &change), error);
    c->rewinds++;
    mw_output_rewind(&c->output, c->checkpoint.mark);
    c->path.count = c->checkpoint.path;
    c->key = c->checkpoint.key;
    c->weight = c->checkpoint.weight;
    if (!c->checkpoint.before_cover)
        return MW_OK;
    c->stage = MW_NEEDS_COVER;
    return mw_search_scale(&c->search, c->choosing.cover, change);
}

/* ---- Taking a token ---- */

static mw_status extend_path(mw_completion *c, mw_token token) {
    MW_ALLOCATED(MW_PUSH(&c->path, token), c->work->error);
    c->key = mw_key_after(c->key, &token, 1);
    return MW_OK;
}

/* Takes a token that passes the cursor, and sets the result's `finish` if it is the last. */
static mw_status take(mw_completion *c, mw_step step) {
    const mw_workspace *work = c->work;
    mw_result *result = result_of(c);
    mw_token token = step.choice.token;
    bool ends = is_end(work, token);
    if (!c->output.text.count)
        result->first_byte = result->cost;
    mw_text_event event;
    MW_ALLOCATED(mw_output_add(&c->output, step, ends, &event), work->error);
    MW_TRY(extend_path(c, token));
    if (event == MW_TEXT_BANNED)
        return rewind_to_checkpoint(c);
    if (c->skips) {
        c->skips--;
        return rewind_to_checkpoint(c);
    }
    bool adds_text = c->output.steps.at[c->output.steps.count - 1].length > 0;
    bool unsure = c->weight - c->total < log(work->settings->min_confidence);
    if (adds_text && unsure && c->output.watch->cuts_when_unsure) {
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

/* Unless its value is wanted, the prompt's weight is searched for only as far as each token's
 * verdict needs. */
static bool needs_only_verdicts(const mw_settings *settings) {
    return settings->min_confidence > 0 && settings->logprobs < 0 &&
           !mw_was_set(settings, "tolerance");
}

static mw_status take_pending(mw_completion *c) {
    const mw_settings *settings = c->work->settings;
    mw_step step = c->pending;
    bool has_cover = c->search.prompt->tail.count > 0;
    if (has_cover && needs_only_verdicts(settings)) {
        MW_TRY(mw_search_compare(&c->search, c->weight - log(settings->min_confidence),
                                 settings->tolerance, &c->total));
        mw_step *first = c->output.steps.count ? c->output.steps.at : &step;
        if (c->cover_is_step)
            first->choice.logprob = c->cover_weight - c->total;
    }
    c->pending.top = NULL;
    c->stage = MW_NEEDS_TOKEN;
    return take(c, step);
}

/* The step's alternatives are the completion's from now on. */
static mw_status offer(mw_completion *c, mw_step step, double weight) {
    c->pending = step;
    c->weight += weight;
    c->stage = MW_NEEDS_VERDICT;
    return MW_OK;
}

/* ---- The cover ---- */

static mw_status choose_cover(mw_completion *c) {
    mw_result *result = result_of(c);
    MW_TRY(mw_choose_cover(&c->choosing, &c->search, mw_mix(c->stream, c->rewinds)));
    bool exact = !c->search.skipped && !c->choosing.approximate;
    result->unexplored = exact ? 0 : mw_unexplored(mw_search_totals(&c->search));
    result->notes |= c->choosing.approximate ? MW_NOTE_APPROXIMATE : 0;
    if (c->choosing.cover.node == MW_NO_NODE)
        result->finish = MW_FINISH_END;
    c->stage = MW_NEEDS_WEIGHT;
    return MW_OK;
}

/* A cover's alternatives are the other covers that add a byte, and its probability is under q. */
static mw_status list_other_covers(mw_search *search, double total, mw_step *step) {
    const mw_vocab *vocab = search->work->vocab;
    size_t wanted = (size_t)search->work->settings->logprobs;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, wanted + search->nodes.count);
    mw_choice *top = malloc(wanted * sizeof *top);
    MW_ALLOCATED(top, search->work->error);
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
    const mw_settings *settings = c->work->settings;
    mw_search *search = &c->search;
    mw_cover cover = c->choosing.cover;
    c->total = NAN;
    if (mw_wants_weights(settings) && !needs_only_verdicts(settings)) {
        MW_TRY(mw_search_explore(search, settings->tolerance));
        c->total = mw_search_totals(search).found;
    }
    c->cover_weight = search->nodes.at[cover.node].raw[cover.index];
    mw_step step = {.choice = {mw_cover_token(search, cover),
                               (uint32_t)mw_typed_after(search, cover.node),
                               c->cover_weight - c->total}};
    const mw_tokens *path = mw_search_path(search, cover.node);
    for (size_t i = c->path.count; i < path->count; i++)
        MW_TRY(extend_path(c, path->at[i]));
    c->drafter.learned = c->path.count + 1;
    c->cover_is_step = mw_spelled_length(c->work->vocab, step.choice.token) > step.choice.typed;
    if (!c->cover_is_step) {
        c->stage = MW_NEEDS_TOKEN;
        c->weight = c->cover_weight;
        return extend_path(c, step.choice.token);
    }
    if (settings->logprobs > 0)
        MW_TRY(list_other_covers(search, c->total, &step));
    return offer(c, step, c->cover_weight);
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

/* The token's probability matters only if a rewind could scale what came before it. */
static mw_status add_to_trail(mw_completion *c, mw_logits logits, mw_token token) {
    const mw_kernels *kernels = &c->work->sampler->kernels;
    mw_tried tried = {c->key, token, 0};
    if (c->bans.trail.count || c->checkpoint.before_cover)
        tried.log_value = mw_logit(logits, (size_t)token) -
                          mw_logits_log_total(kernels, logits, mw_logits_max(kernels, logits));
    MW_ALLOCATED(MW_PUSH(&c->bans.trail, tried), c->work->error);
    return MW_OK;
}

static mw_status sample_row(mw_completion *c, mw_model_row *row, mw_token *token) {
    const mw_workspace *work = c->work;
    mw_history history = {c->path.at, c->path.count, c->output.steps.count, &work->vocab->ends};
    mw_chance chance = {.random.key = mw_mix(mw_mix(c->stream, c->key.plain), c->rewinds),
                        .vocab = work->vocab};
    mw_logits logits;
    MW_TRY(draw_noise(c, &chance.noise));
    MW_TRY(mw_sampler_edit(work->sampler, work->settings, mw_as_row(row->logits), history,
                           c->bans.scales.count > 0, &logits, work->error));
    mw_bans_scale_row(&c->bans, c->key, logits);
    MW_TRY(mw_sampler_pick(work->sampler, work->settings, logits, chance, token, work->error));
    bool may_rewind = (work->settings->bans.ends.count || c->skips) && *token != MW_NO_TOKEN;
    return may_rewind ? add_to_trail(c, logits, *token) : MW_OK;
}

static mw_status take_sampled(mw_completion *c, mw_model_row *row) {
    const mw_settings *settings = c->work->settings;
    mw_step step = {.choice.logprob = NAN};
    mw_status status = sample_row(c, row, &step.choice.token);
    if (status == MW_ERROR_DEAD_END && settings->bans.ends.count) {
        if (c->path.count > c->checkpoint.path)
            return rewind_to_checkpoint(c);
        return mw_fail(c->work->error, status, "every continuation is banned");
    }
    MW_TRY(status);
    if (step.choice.token == MW_NO_TOKEN) {
        result_of(c)->finish = MW_FINISH_END;
        return MW_OK;
    }
    if (mw_wants_weights(settings))
        MW_TRY(mw_step_weigh(c->work, row, &step));
    return offer(c, step, step.choice.logprob);
}

static mw_status take_drawn(mw_completion *c) {
    mw_choices *drawn = c->work->drawn;
    mw_step step = {.choice = drawn->at[0], .top_count = drawn->count - 1};
    drawn->count = 0;
    if (step.top_count) {
        mw_choice *top = malloc(step.top_count * sizeof *top);
        MW_ALLOCATED(top, c->work->error);
        step.top = memcpy(top, drawn->at + 1, step.top_count * sizeof *top);
    }
    return offer(c, step, step.choice.logprob);
}

/* How many more tokens the settings and the context allow. */
static size_t remaining(const mw_completion *c) {
    size_t context = c->work->engine->context;
    size_t length = MW_MAX(c->path.count, c->search.prompt->trunk);
    size_t allowed = (size_t)c->work->settings->max_tokens - c->output.steps.count;
    return MW_MIN(allowed, context - MW_MIN(length, context));
}

static mw_status ask_for_draft(mw_completion *c) {
    const mw_workspace *work = c->work;
    size_t length = c->path.count, most = MW_MIN((size_t)work->settings->draft, remaining(c) - 1);
    bool drafted = mw_draft(&c->drafter, work, &c->path, most);
    size_t count = mw_output_room(&c->output, c->path.at + length, c->path.count - length);
    c->path.count = length;
    MW_ALLOCATED(drafted, work->error);
    mw_need need = {.path = c->path.at, .length = length, .key = c->key};
    while (count-- > 0) {
        need.key = mw_key_after(need.key, &c->path.at[need.length++], 1);
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_RUNNING;
}

static mw_status next_token(mw_completion *c) {
    const mw_workspace *work = c->work;
    if (c->path.count >= work->engine->context) {
        result_of(c)->finish = MW_FINISH_LENGTH;
        return MW_OK;
    }
    if (work->drawn->count)
        return take_drawn(c);
    mw_need need = {.path = c->path.at, .length = c->path.count, .key = c->key};
    if (work->engine->draws_tokens) {
        need.ask = MW_ASK_TOKEN;
        need.seed = c->stream;
        need.generated = c->output.steps.count;
        need.remaining = remaining(c);
    }
    mw_model_row *row;
    mw_status status = mw_fetch(work, &need, &row);
    if (status == MW_RUNNING && !work->engine->draws_tokens)
        return ask_for_draft(c);
    return status == MW_OK ? take_sampled(c, row) : status;
}

/* ---- The loop ---- */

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
        result_of(c)->prompt_steps = c->prompt_steps.at;
        result_of(c)->prompt_step_count = c->prompt_steps.count;
    }
    MW_ALLOCATED(MW_RESERVE(&c->output.text, 1) &&
                     MW_APPEND(&c->path, prompt->ids.at, prompt->trunk),
                 work->error);
    c->key = c->search.nodes.at[0].key;
    c->drafter.learned = c->path.count;
    c->stage = prompt->tail.count ? MW_NEEDS_COVER : MW_NEEDS_TOKEN;
    set_checkpoint(c);
    return MW_OK;
}

static mw_status run(void *state) {
    mw_completion *c = state;
    mw_result *result = result_of(c);
    if (c->stage == MW_NEEDS_START)
        MW_TRY(read_prompt(c));
    while (!result->finish) {
        if ((double)c->output.steps.count >= c->work->settings->max_tokens)
            result->finish = MW_FINISH_LENGTH;
        else if (c->stage == MW_NEEDS_COVER)
            MW_TRY(choose_cover(c));
        else if (c->stage == MW_NEEDS_WEIGHT)
            MW_TRY(take_cover(c));
        else if (c->stage == MW_NEEDS_VERDICT)
            MW_TRY(take_pending(c));
        else
            MW_TRY(next_token(c));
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

static mw_status set_up(const mw_workspace *work, const mw_request *request, mw_setup *setup) {
    MW_TRY(mw_prompt_read(work, request, (size_t)work->settings->max_tokens, &setup->prompt));
    MW_ALLOCATED(mw_watch_build(setup->own, work, &setup->prompt), work->error);
    return MW_OK;
}

static void release_setup(void *watch) {
    mw_watch_release(watch);
}

static mw_status begin(void *state, const mw_start *start) {
    mw_completion *c = state;
    const mw_watch *watch = start->setup->own;
    c->work = start->work;
    c->sample = start->sample;
    c->stream = mw_mix(mw_mix(0, start->result->seed), start->sample);
    c->output = (mw_output){.vocab = c->work->vocab,
                            .watch = watch,
                            .ban_state = watch->ban_state,
                            .on_text = start->on_text,
                            .user = start->user,
                            .result = start->result};
    c->search = (mw_search){.work = c->work,
                            .prompt = &start->setup->prompt,
                            .how = mw_choosing_need(c->work->settings, c->stream),
                            .edits = true,
                            .goes_on = true};
    return mw_search_begin(&c->search);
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
    return MW_MIN((size_t)likely, remaining(c));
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
    free(c->bans.trail.at);
    free(c->bans.scales.at);
}

const mw_question_type mw_complete_question = {
    .name = "complete",
    .honours = MW_PROMPT_SETTINGS MW_EDIT_SETTINGS
    "temperature top_k top_p min_p typical_p epsilon_cutoff eta_cutoff temperature_last infill "
    "float64 seed noise ban max_tokens min_tokens stop end_tokens ignore_eos min_confidence "
    "logprobs prompt_logprobs draft ahead",
    .no_bearing = MW_LISTS,
    .setup_size = sizeof(mw_watch),
    .state_size = sizeof(mw_completion),
    .set_up = set_up,
    .release_setup = release_setup,
    .begin = begin,
    .run = run,
    .end = end,
    .release = release,
    .growth = growth,
};
