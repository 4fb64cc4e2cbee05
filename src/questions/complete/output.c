#include "questions/complete/output.h"

#include "text/utf8.h"

/* As a chat does, or a prompt with the markers of filling in the middle. */
static bool holds_control_token(const mw_vocab *vocab, const mw_prompt *prompt) {
    for (size_t i = prompt->ids.at[0] == mw_vocab_bos(vocab); i < prompt->trunk; i++)
        if (vocab->pieces[prompt->ids.at[i]].kind != MW_TOKEN_TEXT)
            return true;
    return false;
}

mw_status mw_watch_build(mw_watch *watch, const mw_workspace *work, const mw_prompt *prompt) {
    const mw_settings *settings = work->settings;
    watch->cuts_when_unsure = settings->min_confidence > 0;
    watch->reads_names = settings->stops.ends.count &&
                         (settings->parse_special || holds_control_token(work->vocab, prompt));
    mw_bytes end = {0};
    bool built = mw_matcher_build(&watch->stops, &settings->stops) &&
                 mw_prompt_spell_end(work->vocab, prompt, sizeof watch->cut, &end);
    if (built) {
        watch->cut_length = mw_utf8_unfinished(end.at, end.count);
        mw_copy(watch->cut, end.at + end.count - watch->cut_length, watch->cut_length);
    }
    free(end.at);
    MW_ALLOCATED(built, work->error);
    MW_TRY(mw_prompt_build_rules(work, prompt, &watch->rules));
    if (!mw_option_count(&watch->rules.list))
        return MW_OK;
    return mw_spellings_build(&watch->spellings, work, prompt, &watch->rules.list);
}

void mw_watch_release(mw_watch *watch) {
    free(watch->stops.at);
    mw_rules_release(&watch->rules);
    mw_spellings_release(&watch->spellings);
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

/* Where a stop of `length` bytes begins, that ends `read` bytes into a new step. */
static size_t start_of_stop(const mw_output *output, mw_step step, size_t length, size_t read) {
    for (size_t before = output->steps.count; length > read;) {
        length -= read;
        step = output->steps.at[--before];
        read = length_for_stops(output, &step);
    }
    return step.offset + MW_MIN(read - length, step.length);
}

mw_sequel mw_output_foresee(const mw_output *output, mw_choice choice, bool ends) {
    const mw_matcher *stops = &output->watch->stops;
    const char *bytes = output->vocab->pieces[choice.token].bytes + choice.typed;
    mw_text text = ends ? (mw_text){"", 0} : mw_new_text(output->vocab, choice.token, choice.typed);
    mw_step step = {choice, output->text.count, text.length, NULL, 0};
    mw_sequel sequel = {text, false, step.offset + step.length, output->stop_state};
    size_t length = ends || stops->count == 1 ? 0 : length_for_stops(output, &step);
    for (size_t read = 1; read <= length && !sequel.stops; read++) {
        sequel.stop_state = mw_matcher_step(stops, sequel.stop_state, bytes[read - 1]);
        size_t matched = stops->at[sequel.stop_state].match_length;
        if (matched)
            sequel = (mw_sequel){{text.bytes, MW_MIN(read, text.length)},
                                 true,
                                 start_of_stop(output, step, matched, read),
                                 sequel.stop_state};
    }
    return sequel;
}

bool mw_output_add(mw_output *output, mw_step step, mw_sequel sequel) {
    step.offset = output->text.count;
    step.length = sequel.text.length;
    bool stored =
        MW_RESERVE(&output->text, step.offset + step.length + 1) && MW_PUSH(&output->steps, step);
    show(output);
    if (!stored) {
        free((void *)step.top);
        return false;
    }
    mw_copy(output->text.at + step.offset, sequel.text.bytes, step.length);
    output->stop_state = sequel.stop_state;
    cut_text(output, sequel.kept);
    if (sequel.stops)
        output->result->stop_index = output->watch->stops.at[sequel.stop_state].match;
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
    return (mw_mark){output->text.count, output->steps.count, output->stop_state};
}

void mw_output_rewind(mw_output *output, mw_mark mark) {
    output->text.count = mark.text;
    mw_steps_truncate(&output->steps, mark.steps);
    output->stop_state = mark.stop_state;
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
