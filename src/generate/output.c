#include "generate/output.h"

#include "text/utf8.h"

mw_status mw_output_begin(mw_output *output, const mw_sequence *s) {
    mw_bytes end = {0};
    bool spelled = mw_prompt_spell_end(s->work->vocab, s->prompt, sizeof output->cut, &end);
    if (spelled) {
        output->cut_length = mw_utf8_unfinished(end.at, end.count);
        mw_copy(output->cut, end.at + end.count - output->cut_length, output->cut_length);
    }
    free(end.at);
    MW_ALLOCATED(spelled, s->work->error);
    return MW_OK;
}

static void cut_text(mw_sequence *s, size_t length) {
    s->text.count = s->spelled = length;
    for (size_t i = s->steps.count; i-- > 0;) {
        mw_step *step = &s->steps.at[i];
        if (step->offset + step->length <= length)
            break;
        step->offset = MW_MIN(step->offset, length);
        step->length = length - step->offset;
    }
}

/* Growing the arrays may have moved them. */
static void show(const mw_sequence *s) {
    s->result->text = s->text.at;
    s->result->steps = s->steps.at;
}

bool mw_output_add(mw_sequence *s, mw_step step, const mw_addition *addition) {
    step.offset = s->spelled;
    step.length = addition->text.length;
    bool stored = MW_RESERVE(&s->text, step.offset + step.length + 1) && MW_PUSH(&s->steps, step);
    show(s);
    if (!stored) {
        free((void *)step.top);
        return false;
    }
    mw_copy(s->text.at + step.offset, addition->text.bytes, step.length);
    s->spelled += step.length;
    s->text.count = MW_MAX(s->text.count, s->spelled);
    if (addition->finish == MW_FINISH_STOP) {
        cut_text(s, addition->kept);
        s->result->stop_index = addition->stop_index;
    }
    return true;
}

/* The last place up to `at` that is not inside a word. Past the text, a word may go on. */
static size_t word_boundary(const mw_sequence *s, size_t at) {
    const unsigned char *text = (const unsigned char *)s->text.at;
    if (at < s->spelled && !mw_is_word_byte(text[at]))
        return at;
    while (at > s->result->text_length && mw_is_word_byte(text[at - 1]))
        at--;
    return at;
}

void mw_output_cut_at_word(mw_sequence *s) {
    size_t count = s->steps.count - 1;
    size_t length = word_boundary(s, s->steps.at[count].offset);
    while (count > s->result->step_count && s->steps.at[count - 1].offset >= length)
        count--;
    mw_steps_truncate(&s->steps, count);
    cut_text(s, length);
}

static bool release_up_to(const mw_output *output, const mw_sequence *s, size_t length) {
    mw_result *result = s->result;
    size_t steps = result->step_count;
    while (steps < s->steps.count &&
           s->steps.at[steps].offset + s->steps.at[steps].length <= length)
        steps++;
    if (length <= result->text_length && steps == result->step_count)
        return true;
    mw_chunk chunk = {s->text.at + result->text_length, length - result->text_length,
                      s->steps.at + result->step_count, steps - result->step_count};
    result->text_length = length;
    result->step_count = steps;
    return !output->on_text || output->on_text(output->user, &chunk);
}

/* The last place up to `at` that is not inside a character, which may begin in the prompt. */
static size_t character_boundary(const mw_output *output, const mw_sequence *s, size_t at) {
    char joined[2 * sizeof output->cut];
    if (at >= sizeof output->cut)
        return at - mw_utf8_unfinished(s->text.at, at);
    memcpy(joined, output->cut, output->cut_length);
    memcpy(joined + output->cut_length, s->text.at, at);
    size_t unfinished = mw_utf8_unfinished(joined, output->cut_length + at);
    return at - MW_MIN(unfinished, at);
}

bool mw_output_stream(const mw_output *output, mw_sequence *s) {
    size_t length = s->spelled - MW_MIN(s->progress.held, s->spelled);
    if (output->cuts_when_unsure)
        length = word_boundary(s, length);
    length = character_boundary(output, s, length);
    return release_up_to(output, s, MW_MAX(length, s->result->text_length));
}

void mw_output_finish(const mw_output *output, mw_sequence *s, bool flush) {
    show(s);
    if (!flush)
        return;
    size_t whole = character_boundary(output, s, s->spelled);
    cut_text(s, MW_MAX(whole, s->result->text_length));
    release_up_to(output, s, s->spelled);
}
