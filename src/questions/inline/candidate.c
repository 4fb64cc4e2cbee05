#include "questions/inline/candidate.h"

#include "text/fim.h"

/* A marker ends the middle, even in a vocabulary that counts it as text. */
static bool is_marker(const mw_vocab *vocab, mw_token token) {
    for (size_t i = 0; i < MW_FIM_MARKERS; i++)
        if (vocab->fim[i] == token)
            return true;
    return vocab->pieces[token].kind != MW_TOKEN_TEXT;
}

static mw_ending find_ending(const mw_candidate *c, bool lenient, mw_possible_ends *ends) {
    const mw_settings *settings = c->work->settings;
    const mw_result *result = &c->result;
    size_t cursor = c->around->before.count;
    mw_written written = {.text = {c->text.at, c->text.count},
                          .whole =
                              result->finish == MW_FINISH_END || result->finish == MW_FINISH_STOP,
                          .has_lines = c->has_lines && (c->takes_all || !lenient),
                          .takes_all = c->takes_all || lenient};
    double sum = mw_typed_logprob(&c->generator);
    size_t count = c->generator.sequence.steps.count;
    const mw_step *steps = c->generator.sequence.steps.at;
    written.confident = c->text.count - cursor;
    written.odds = (mw_odds){sum, steps, count};
    for (size_t i = 0; i < count && cursor + steps[i].offset <= written.text.length; i++) {
        sum = lenient && i == 0 ? 0 : sum + steps[i].choice.logprob;
        if (sum < log(settings->min_confidence))
            written.confident = MW_MIN(written.confident, steps[i].offset);
        if (is_marker(c->work->vocab, steps[i].choice.token)) {
            written.text.length = cursor + steps[i].offset;
            written.whole = true;
            break;
        }
    }
    return mw_find_ending(c->around, written, ends);
}

static bool on_text(void *user, const mw_chunk *chunk) {
    mw_candidate *c = user;
    c->short_of_memory |= !MW_APPEND(&c->text, chunk->text, chunk->length);
    mw_ending ending = find_ending(c, c->lenient, NULL);
    /* The likeliest candidate is shown both ways, and each may need more text than the other. */
    if (ending.cause != MW_FINISH_NONE && c->lenient && !c->rank)
        ending = find_ending(c, false, NULL);
    c->is_past_first_line = ending.is_past_first_line;
    return !c->short_of_memory && ending.cause == MW_FINISH_NONE;
}

/* The loop does not cut at the threshold, since the ending's rules need to see the token that
 * fails. */
mw_status mw_candidate_begin(mw_candidate *c, const mw_setup *setup) {
    MW_ALLOCATED(MW_RESERVE(&c->text, 1) &&
                     MW_APPEND(&c->text, c->around->before.at, c->around->before.count),
                 c->work->error);
    c->generator = (mw_generator){.sequence = {c->work, &setup->prompt, &setup->constraints,
                                               &setup->rules, .result = &c->result},
                                  .output = {on_text, .user = c},
                                  .skips = c->rank,
                                  .one_line = !c->has_lines || c->is_hurried};
    return mw_generator_begin(&c->generator);
}

mw_status mw_candidate_end(mw_candidate *c, mw_status status) {
    if (!c->ended)
        status = mw_generator_end(&c->generator, status, &c->result);
    c->ended = true;
    return c->short_of_memory ? mw_no_memory(c->work->error) : status;
}

mw_status mw_candidate_run(mw_candidate *c) {
    if (c->ended)
        return MW_OK;
    mw_status status = mw_generator_run(&c->generator);
    if (status == MW_RUNNING && c->is_hurried && c->is_past_first_line) {
        c->result.finish = MW_FINISH_CALLER;
        status = MW_OK;
    }
    return status == MW_RUNNING ? status : mw_candidate_end(c, status);
}

/* ---- Showing it ---- */

static bool add_with_line_ends(mw_bytes *text, mw_text all, size_t begin, size_t end,
                               const char *line_end) {
    for (size_t at = begin; at < end; at++) {
        char byte = all.bytes[at];
        if (byte == '\n' && at > 0 && all.bytes[at - 1] == '\r')
            continue;
        if (!(mw_ends_line((unsigned char)byte) ? MW_APPEND(text, line_end, strlen(line_end))
                                                : MW_PUSH(text, byte)))
            return false;
    }
    return true;
}

/* How many of the new bytes are shown. */
static size_t choose_length(mw_possible_ends ends, bool takes_all) {
    if (!ends.count)
        return 0;
    const mw_possible_end *end = takes_all ? &ends.at[ends.count - 1] : mw_best_end(ends);
    return end ? end->text.length : 0;
}

bool mw_candidate_show(const mw_candidate *c, bool lenient, mw_shown *shown) {
    mw_ending ending = find_ending(c, lenient, &shown->ends);
    size_t length = choose_length(shown->ends, c->takes_all || lenient);
    size_t cursor = c->around->before.count, count = c->generator.sequence.steps.count;
    mw_text all = {c->text.at + cursor, c->text.count - cursor};
    const mw_step *steps = c->generator.sequence.steps.at;
    double sum = mw_typed_logprob(&c->generator);
    for (size_t i = 0; i < count && steps[i].offset < length; i++) {
        mw_step step = steps[i];
        size_t begin = step.offset, end = MW_MIN(begin + step.length, length);
        step.offset = shown->text.count;
        if (!add_with_line_ends(&shown->text, all, begin, end, c->around->line_end))
            return false;
        step.length = shown->text.count - step.offset;
        sum += step.choice.logprob;
        if (!MW_PUSH(&shown->steps, step))
            return false;
    }
    shown->confidence = length ? fmin(exp(sum), 1) : 0;
    bool own_cause = ending.cause == MW_FINISH_NONE ||
                     (ending.cause == MW_FINISH_END && c->result.finish == MW_FINISH_STOP);
    shown->cause = own_cause ? c->result.finish : ending.cause;
    if (shown->cause == MW_FINISH_CALLER)
        shown->cause = MW_FINISH_FIRST_LINE;
    /* It could have gone further, and was not sure enough. */
    if (shown->ends.count && length < shown->ends.at[shown->ends.count - 1].text.length &&
        shown->cause != MW_FINISH_FIRST_LINE && shown->cause != MW_FINISH_DEADLINE)
        shown->cause = MW_FINISH_CONFIDENCE;
    if (ending.is_short_of_memory || !MW_RESERVE(&shown->text, shown->text.count + 1))
        return false;
    shown->text.at[shown->text.count] = '\0';
    return true;
}

void mw_candidate_release(mw_candidate *c) {
    mw_generator_release(&c->generator);
    free(c->text.at);
}
