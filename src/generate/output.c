#include "generate/output.h"

#include "base/limits.h"
#include "text/utf8.h"

static void read_for_bans(mw_output *output, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        output->ban_state = mw_matcher_step(&output->bans, output->ban_state, bytes[i]);
}

bool mw_output_begin(mw_output *output, const mw_inquiry *inquiry, const mw_prompt *prompt) {
    const mw_vocab *vocab = inquiry->vocab;
    output->by_words = inquiry->settings->min_confidence > 0;
    if (!mw_matcher_build(&output->stops, &inquiry->settings->stops) ||
        !mw_matcher_build(&output->bans, &inquiry->settings->bans) || !MW_RESERVE(&output->text, 1))
        return false;
    if (!inquiry->settings->bans.ends.count)
        return true;
    size_t first = prompt->trunk;
    while (first > 0 && prompt->trunk - first < MW_MAX_STRING_BYTES &&
           mw_spelled_length(vocab, prompt->ids.at[first - 1]))
        first--;
    for (size_t i = first; i < prompt->trunk; i++)
        read_for_bans(output, vocab->pieces[prompt->ids.at[i]].bytes,
                      vocab->pieces[prompt->ids.at[i]].length);
    read_for_bans(output, prompt->tail.at, prompt->tail.count);
    return true;
}

void mw_output_release(mw_output *output) {
    mw_steps_truncate(&output->steps, 0);
    free(output->steps.at);
    free(output->text.at);
    free(output->stops.at);
    free(output->bans.at);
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

bool mw_output_add(mw_output *output, mw_step step, const char *bytes, mw_text_event *event) {
    step.offset = output->text.count;
    bool stored =
        MW_RESERVE(&output->text, step.offset + step.length + 1) && MW_PUSH(&output->steps, step);
    show(output);
    if (!stored) {
        free((void *)step.top);
        return false;
    }
    *event = MW_TEXT_FINE;
    for (size_t i = 0; i < step.length && *event == MW_TEXT_FINE; i++) {
        output->text.at[output->text.count++] = bytes[i];
        output->ban_state = mw_matcher_step(&output->bans, output->ban_state, bytes[i]);
        output->stop_state = mw_matcher_step(&output->stops, output->stop_state, bytes[i]);
        const mw_matcher_state *stop = &output->stops.at[output->stop_state];
        if (output->bans.at[output->ban_state].match_length) {
            *event = MW_TEXT_BANNED;
        } else if (stop->match_length) {
            *event = MW_TEXT_STOPPED;
            output->result->stop_index = stop->match;
            cut_text(output, output->text.count - stop->match_length);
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

bool mw_output_stream(mw_output *output) {
    size_t length = output->text.count - output->stops.at[output->stop_state].depth;
    if (output->by_words)
        length = word_boundary(output, length);
    length -= mw_utf8_unfinished(output->text.at, length);
    return release_up_to(output, MW_MAX(length, output->result->text_length));
}

void mw_output_finish(mw_output *output, bool flush) {
    mw_result *result = output->result;
    if (!output->text.at)
        return;
    show(output);
    if (flush) {
        size_t whole = output->text.count - mw_utf8_unfinished(output->text.at, output->text.count);
        cut_text(output, MW_MAX(whole, result->text_length));
        release_up_to(output, output->text.count);
    }
    output->text.at[result->text_length] = '\0';
    free(output->stops.at);
    free(output->bans.at);
    output->stops = output->bans = (mw_matcher){0};
}
