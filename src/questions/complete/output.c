#include "questions/complete/output.h"

#include "base/limits.h"
#include "text/utf8.h"

/* The prompt's last bytes, as far back as a ban could begin. */
static bool spell_end(const mw_vocab *vocab, const mw_prompt *prompt, size_t tokens,
                      mw_bytes *end) {
    size_t first = prompt->trunk;
    while (first > 0 && prompt->trunk - first < tokens &&
           mw_spelled_length(vocab, prompt->ids.at[first - 1]))
        first--;
    return MW_RESERVE(end, 1) &&
           mw_append_spelling(vocab, prompt->ids.at + first, prompt->trunk - first, end) &&
           MW_APPEND(end, prompt->tail.at, prompt->tail.count);
}

/* As a chat does, or a prompt with the markers of filling in the middle. */
static bool holds_control_token(const mw_vocab *vocab, const mw_prompt *prompt) {
    for (size_t i = prompt->ids.at[0] == mw_vocab_bos(vocab); i < prompt->trunk; i++)
        if (vocab->pieces[prompt->ids.at[i]].kind != MW_TOKEN_TEXT)
            return true;
    return false;
}

bool mw_watch_build(mw_watch *watch, const mw_workspace *work, const mw_prompt *prompt) {
    const mw_settings *settings = work->settings;
    watch->cuts_when_unsure = settings->min_confidence > 0;
    watch->reads_names = settings->stops.ends.count &&
                         (settings->parse_special || holds_control_token(work->vocab, prompt));
    mw_bytes end = {0};
    size_t tokens = settings->bans.ends.count ? MW_MAX_STRING_BYTES : sizeof watch->cut;
    bool built = mw_matcher_build(&watch->stops, &settings->stops) &&
                 mw_matcher_build(&watch->bans, &settings->bans) &&
                 spell_end(work->vocab, prompt, tokens, &end);
    if (built) {
        for (size_t i = 0; i < end.count; i++)
            watch->ban_state = mw_matcher_step(&watch->bans, watch->ban_state, end.at[i]);
        watch->cut_length = mw_utf8_unfinished(end.at, end.count);
        mw_copy(watch->cut, end.at + end.count - watch->cut_length, watch->cut_length);
    }
    free(end.at);
    return built;
}

void mw_watch_release(mw_watch *watch) {
    free(watch->stops.at);
    free(watch->bans.at);
}

void mw_output_release(mw_output *output) {
    mw_steps_truncate(&output->steps, 0);
    free(output->steps.at);
    free(output->text.at);
}

static void cut_text(mw_output *output, size_t length) {
    output->text.count = length;
    for (size_t i = output->steps.count; i-- > 0;) {
        mw_step *step = &output->steps.at[i];
        if (step->offset + step->length <= length)
            break;
        step->offset = MW_MIN(step->offset, length);
        step->length = length - step->offset;
    }
}

/* Growing the arrays may have moved them. */
static void show(mw_output *output) {
    output->result->text = output->text.at;
    output->result->steps = output->steps.at;
}

/* What a step spells to the stops. */
static size_t length_for_stops(const mw_output *output, const mw_step *step) {
    mw_piece piece = output->vocab->pieces[step->choice.token];
    return piece.kind != MW_TOKEN_TEXT && output->watch->reads_names ? piece.length : step->length;
}

/* Cuts the text before a stop of `length` bytes, which ends `read` bytes into the last step. */
static void cut_at_stop(mw_output *output, size_t length, size_t read) {
    const mw_step *step = &output->steps.at[output->steps.count - 1];
    for (; length > read; read = length_for_stops(output, --step))
        length -= read;
    cut_text(output, step->offset + MW_MIN(read - length, step->length));
}

bool mw_output_add(mw_output *output, mw_step step, bool ends, mw_text_event *event) {
    const mw_watch *watch = output->watch;
    const char *bytes = output->vocab->pieces[step.choice.token].bytes + step.choice.typed;
    step.offset = output->text.count;
    step.length =
        ends ? 0 : mw_spelled_length(output->vocab, step.choice.token) - step.choice.typed;
    bool stored =
        MW_RESERVE(&output->text, step.offset + step.length + 1) && MW_PUSH(&output->steps, step);
    show(output);
    if (!stored) {
        free((void *)step.top);
        return false;
    }
    *event = MW_TEXT_FINE;
    size_t length = ends ? 0 : length_for_stops(output, &step);
    for (size_t i = 0; i < length && *event == MW_TEXT_FINE; i++) {
        if (i < step.length) {
            output->text.at[output->text.count++] = bytes[i];
            output->ban_state = mw_matcher_step(&watch->bans, output->ban_state, bytes[i]);
        }
        output->stop_state = mw_matcher_step(&watch->stops, output->stop_state, bytes[i]);
        const mw_matcher_state *stop = &watch->stops.at[output->stop_state];
        if (i < step.length && watch->bans.at[output->ban_state].match_length) {
            *event = MW_TEXT_BANNED;
        } else if (stop->match_length) {
            *event = MW_TEXT_STOPPED;
            output->result->stop_index = stop->match;
            cut_at_stop(output, stop->match_length, i + 1);
        }
    }
    return true;
}

/* The last place up to `at` that is not inside a word. Past the text, a word may go on. */
static size_t word_boundary(const mw_output *output, size_t at) {
    const unsigned char *text = (const unsigned char *)output->text.at;
    if (at < output->text.count && !mw_is_word_byte(text[at]))
        return at;
    while (at > output->result->text_length && mw_is_word_byte(text[at - 1]))
        at--;
    return at;
}

void mw_output_cut_at_word(mw_output *output) {
    size_t count = output->steps.count - 1;
    size_t length = word_boundary(output, output->steps.at[count].offset);
    while (count > output->result->step_count && output->steps.at[count - 1].offset >= length)
        count--;
    mw_steps_truncate(&output->steps, count);
    cut_text(output, length);
}

size_t mw_output_room(const mw_output *output, const mw_token *ids, size_t count) {
    const mw_watch *watch = output->watch;
    uint32_t state = output->stop_state;
    for (size_t fitting = 0; fitting < count; fitting++) {
        mw_piece piece = output->vocab->pieces[ids[fitting]];
        if (piece.kind != MW_TOKEN_TEXT ||
            (watch->one_line && memchr(piece.bytes, '\n', piece.length)))
            return fitting;
        for (size_t i = 0; i < piece.length; i++) {
            state = mw_matcher_step(&watch->stops, state, piece.bytes[i]);
            if (watch->stops.at[state].match_length)
                return fitting;
        }
    }
    return count;
}

mw_mark mw_output_mark(const mw_output *output) {
    return (mw_mark){output->text.count, output->steps.count, output->stop_state,
                     output->ban_state};
}

void mw_output_rewind(mw_output *output, mw_mark mark) {
    output->text.count = mark.text;
    mw_steps_truncate(&output->steps, mark.steps);
    output->stop_state = mark.stop_state;
    output->ban_state = mark.ban_state;
}

static bool release_up_to(mw_output *output, size_t length) {
    mw_result *result = output->result;
    size_t steps = result->step_count;
    while (steps < output->steps.count &&
           output->steps.at[steps].offset + output->steps.at[steps].length <= length)
        steps++;
    if (length <= result->text_length && steps == result->step_count)
        return true;
    mw_chunk chunk = {output->text.at + result->text_length, length - result->text_length,
                      output->steps.at + result->step_count, steps - result->step_count};
    result->text_length = length;
    result->step_count = steps;
    return !output->on_text || output->on_text(output->user, &chunk);
}

/* The last place up to `at` that is not inside a character, which may begin in the prompt. */
static size_t character_boundary(const mw_output *output, size_t at) {
    const mw_watch *watch = output->watch;
    char joined[2 * sizeof watch->cut];
    if (at >= sizeof watch->cut)
        return at - mw_utf8_unfinished(output->text.at, at);
    memcpy(joined, watch->cut, watch->cut_length);
    memcpy(joined + watch->cut_length, output->text.at, at);
    size_t unfinished = mw_utf8_unfinished(joined, watch->cut_length + at);
    return at - MW_MIN(unfinished, at);
}

bool mw_output_stream(mw_output *output) {
    size_t partial_stop = output->watch->stops.at[output->stop_state].depth;
    size_t length = output->text.count - MW_MIN(partial_stop, output->text.count);
    if (output->watch->cuts_when_unsure)
        length = word_boundary(output, length);
    length = character_boundary(output, length);
    return release_up_to(output, MW_MAX(length, output->result->text_length));
}

void mw_output_finish(mw_output *output, bool flush) {
    mw_result *result = output->result;
    if (!output->text.at)
        return;
    show(output);
    if (flush) {
        size_t whole = character_boundary(output, output->text.count);
        cut_text(output, MW_MAX(whole, result->text_length));
        release_up_to(output, output->text.count);
    }
    output->text.at[result->text_length] = '\0';
}
