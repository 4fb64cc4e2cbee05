#include "chat/stage.h"

#include "text/utf8.h"

/* ---- Settings ---- */

static void drop_rule(mw_settings *settings) {
    mw_strings_clear(&settings->choices);
    free(settings->regex.at);
    free(settings->json_schema.at);
    free(settings->grammar.at);
    settings->regex = settings->json_schema = settings->grammar = (mw_bytes){0};
    settings->recognizer = (mw_recognizer){0};
}

mw_status mw_stage_begin(mw_reply *r, mw_stage stage) {
    mw_settings *settings = &r->settings;
    r->stage = stage;
    mw_settings_release(settings);
    MW_ALLOCATED(mw_settings_copy(settings, r->chat->settings), r->error);
    settings->max_tokens -= (double)r->steps.count;
    settings->min_tokens = fmax(settings->min_tokens - (double)r->steps.count, 0);
    if (r->stages)
        settings->prompt_logprobs = 0;
    if (stage == MW_STAGE_ANSWER)
        return MW_OK;
    drop_rule(settings);
    if (stage != MW_STAGE_ARGUMENTS || mw_is_greedy(settings))
        settings->exact_rules = 0;
    if (stage == MW_STAGE_TEXT)
        return MW_OK;
    /* What would end a text, or keep it going, must not break a call. */
    mw_strings_clear(&settings->stops);
    settings->min_tokens = settings->min_confidence = 0;
    if (stage == MW_STAGE_MARKUP || stage == MW_STAGE_NAME) {
        mw_strings_clear(&settings->bans);
        mw_strings_clear(&settings->phrases);
        settings->phrase_biases.count = 0;
    }
    return MW_OK;
}

/* ---- The prompt ---- */

/* A long thought keeps the tokens in which it was written, or the model would read it again. The
 * last of them stays text, like all that follows, and is conditioned on as any prompt's end is. */
static size_t count_settled_steps(const mw_reply *r) {
    size_t count = r->chat->prompt.text.count ? 0 : MW_MIN(r->free_steps, r->steps.count);
    while (count && (r->steps.at[--count].offset == r->text.count ||
                     mw_is_continuation(r->text.at[r->steps.at[count].offset]))) {
    }
    return count;
}

static bool write_prompt(const mw_reply *r, mw_tokens *ids, mw_bytes *text) {
    const mw_chat_prompt *prompt = &r->chat->prompt;
    size_t settled = count_settled_steps(r), from = settled ? r->steps.at[settled].offset : 0;
    if (!MW_APPEND(ids, prompt->ids.at, prompt->ids.count))
        return false;
    for (size_t i = 0; i < settled; i++)
        if (!MW_PUSH(ids, r->steps.at[i].choice.token))
            return false;
    return MW_APPEND(text, prompt->text.at, prompt->text.count) &&
           MW_APPEND(text, r->text.at + from, r->text.count - from);
}

static mw_status plan_completion(mw_reply *r, mw_plan **plan) {
    mw_tokens ids = {0};
    mw_bytes text = {0};
    mw_asker asker = r->asker;
    asker.vocab = r->chat->prompt.template->vocab;
    asker.compiler = r->chat->prompt.template->xgrammar;
    mw_status status = write_prompt(r, &ids, &text) ? MW_OK : mw_no_memory(r->error);
    mw_request request = {.size = sizeof request,
                          .question = MW_COMPLETE,
                          .text = text.at,
                          .text_length = text.count,
                          .ids = ids.at,
                          .id_count = ids.count,
                          .settings = &r->settings};
    if (status == MW_OK)
        status = mw_plan_new(r->chat->session, &request, asker, plan, r->error);
    free(ids.at);
    free(text.at);
    return status;
}

mw_status mw_stage_plan(mw_reply *r, mw_plan **plan) {
    mw_status status = r->settings.max_tokens >= 1 ? plan_completion(r, plan) : MW_ERROR_CONTEXT;
    if (status != MW_ERROR_CONTEXT)
        return status;
    *r->error = (mw_error){MW_OK, ""};
    return mw_reply_finish(r, MW_FINISH_LENGTH);
}

/* ---- What a stage leaves ---- */

static bool copy_steps(mw_steps *copies, const mw_step *steps, size_t count, size_t offset) {
    if (!MW_RESERVE(copies, copies->count + count))
        return false;
    for (size_t i = 0; i < count; i++) {
        mw_step step = steps[i];
        mw_choice *top = step.top_count ? malloc(step.top_count * sizeof *top) : NULL;
        if (step.top_count && !top)
            return false;
        mw_copy(top, step.top, step.top_count * sizeof *top);
        step.top = top;
        step.offset += offset;
        copies->at[copies->count++] = step;
    }
    return true;
}

bool mw_stage_add(mw_reply *r, const mw_chunk *chunk) {
    return MW_RESERVE(&r->text, r->text.count + chunk->length + 1) &&
           MW_APPEND(&r->text, chunk->text, chunk->length) &&
           copy_steps(&r->steps, chunk->steps, chunk->step_count, r->stage_begin);
}

bool mw_stage_count(mw_reply *r, const mw_result *ended) {
    mw_result *all = &r->result;
    if (!r->stages++) {
        all->seed = ended->seed;
        all->tail_length = ended->tail_length;
        all->unexplored = ended->unexplored;
        all->first_byte = ended->first_byte;
        r->free_steps = r->stage == MW_STAGE_TEXT ? r->steps.count : 0;
    }
    all->cost.passes += ended->cost.passes;
    all->cost.rows += ended->cost.rows;
    all->cost.tokens += ended->cost.tokens;
    all->stop_index = ended->stop_index;
    if (r->stage != MW_STAGE_MARKUP) {
        all->notes |= r->has_stopped_stage ? ended->notes & ~MW_NOTE_CUT : ended->notes;
        all->ruling = MW_MAX(all->ruling, ended->ruling);
    }
    return copy_steps(&r->prompt_steps, ended->prompt_steps, ended->prompt_step_count, 0);
}

void mw_reply_keep(mw_reply *r, size_t length) {
    size_t count = r->steps.count;
    while (count && r->steps.at[count - 1].offset >= length)
        count--;
    mw_steps_truncate(&r->steps, count);
    if (count) {
        mw_step *last = &r->steps.at[count - 1];
        last->length = MW_MIN(last->length, length - last->offset);
    }
    r->free_steps = MW_MIN(r->free_steps, count);
    r->text.count = length;
}

mw_status mw_reply_finish(mw_reply *r, mw_finish cause) {
    mw_result *all = &r->result;
    r->stage = MW_STAGE_END;
    r->text.at[r->text.count] = '\0';
    all->finish = cause;
    all->text = r->text.at;
    all->text_length = r->text.count;
    all->steps = r->steps.at;
    all->step_count = r->steps.count;
    all->prompt_steps = r->prompt_steps.at;
    all->prompt_step_count = r->prompt_steps.count;
    return MW_OK;
}
