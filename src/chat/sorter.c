#include "chat/sorter.h"

#include <ctype.h>

#include "text/characters.h"
#include "text/utf8.h"

enum {
    MOST_SPANS = 8,  /* that one byte can bring */
    MOST_HELD = 1200 /* bytes, which is more than the opening of any call */
};

mw_text mw_held_text(const mw_sorter *s) {
    return mw_part(mw_text_of(s->input), s->passed + s->of_prompt, s->input.count);
}

void mw_drop_held_text(mw_sorter *s) {
    s->length -= mw_held_text(s).length;
    s->input.count = s->passed + s->of_prompt;
}

static void cut_out(mw_bytes *input, size_t begin, size_t end) {
    memmove(input->at + begin, input->at + end, input->count - end);
    input->count -= end - begin;
}

static mw_text without_leading_space(mw_text text) {
    while (text.length && isspace((unsigned char)*text.bytes))
        text = mw_part(text, 1, text.length);
    return text;
}

/* ---- Passing bytes on ---- */

/* Gives those of them that are the reply's. */
static mw_text pass_up_to(mw_sorter *s, size_t end) {
    size_t begin = MW_MIN(s->passed + s->of_prompt, end);
    s->of_prompt -= begin - s->passed;
    s->passed = end;
    return mw_part(mw_text_of(s->input), begin, end);
}

/* The space before a thought and after it is no part of either text. */
static bool add_text(mw_sorter *s, mw_text text) {
    mw_bytes *into = s->is_in_thought && !s->chat->is_raw ? &s->thought : &s->content;
    if (!into->count && (into == &s->thought || s->thought.count))
        text = without_leading_space(text);
    return MW_APPEND(into, text.bytes, text.length);
}

static bool pass_markup(mw_sorter *s, size_t end) {
    s->states =
        mw_form_after(s->chat->form, s->states, mw_part(mw_text_of(s->input), s->passed, end));
    mw_text markup = pass_up_to(s, end);
    return !s->chat->is_raw || MW_APPEND(&s->content, markup.bytes, markup.length);
}

static mw_sorting pass_span(mw_sorter *s, mw_span span) {
    if (span.begin > s->passed && !pass_markup(s, span.begin))
        return MW_SORTER_FAILED;
    s->is_in_thought = span.is_thought;
    s->is_after_marker = false;
    size_t before = s->length - mw_held_text(s).length;
    mw_text text = pass_up_to(s, span.end);
    if (s->goal && !span.is_thought && without_leading_space(text).length) {
        if (s->goal == MW_CONTENT_HOLE) /* no markup is missing */
            s->handover = (mw_handover){.length = before};
        return MW_BEGINS_ANSWER;
    }
    if (mw_kinds_ahead(s->chat->form, s->states) & s->goal)
        s->handover = (mw_handover){s->states, before + text.length};
    return (s->goal && !span.is_thought) || add_text(s, text) ? MW_SORTED : MW_SORTER_FAILED;
}

/* One letter stands for all the text that a span has had. */
static mw_sorting pass_spans(mw_sorter *s, const mw_span *spans, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mw_sorting sorting = spans[i].end < s->passed ? MW_SORTED : pass_span(s, spans[i]);
        if (sorting != MW_SORTED)
            return sorting;
    }
    if (count && spans[count - 1].end == s->passed && spans[count - 1].begin + 1 < s->passed) {
        size_t begin = spans[count - 1].begin;
        s->input.at[begin] = 'x';
        cut_out(&s->input, begin + 1, s->passed);
        s->passed = begin + 1;
    }
    return MW_SORTED;
}

/* ---- What is held ---- */

static bool ends_in_marker(const mw_sorter *s) {
    mw_text held = mw_part(mw_text_of(s->input), s->passed, s->input.count);
    for (size_t i = 0; i < s->chat->form->markers.count; i++) {
        mw_text marker = s->chat->form->markers.at[i];
        if (held.length >= marker.length &&
            mw_same_text(mw_part(held, held.length - marker.length, held.length), marker))
            return true;
    }
    return false;
}

/* Whether the text is a tool's name and one byte of the markup after that. */
static mw_finding is_named_call(const mw_sorter *s, mw_form_states states, mw_text text) {
    const mw_form *form = s->chat->form;
    const mw_tools *tools = &s->chat->tools;
    size_t last = text.length - 1;
    if (mw_tool_named(tools, mw_part(text, 0, last)) &&
        mw_kinds_at(form, mw_form_after(form, mw_form_past(form, states, MW_NAME_HOLE),
                                        mw_part(text, last, text.length))))
        return MW_YES;
    for (size_t i = 0; i < tools->all.count; i++)
        if (mw_starts_with(mw_string_text(tools->all.at[i].name), text))
            return MW_TOO_SOON;
    return MW_NO;
}

/* MW_YES if the held bytes open a call, and MW_NO if they are no markup at all. A call opens with a
 * marker that nothing else can follow. Without one, it takes a tool's whole name, so that JSON in
 * an answer is not taken for a call. */
static mw_finding follow_held(mw_sorter *s) {
    const unsigned all_but_calls = MW_THOUGHT_HOLE | MW_CONTENT_HOLE | MW_FORM_END;
    const mw_form *form = s->chat->form;
    mw_text input = mw_text_of(s->input);
    mw_form_states states = s->states;
    bool may_be_name = false;
    for (size_t at = s->passed; at < input.length; at++) {
        mw_text rest = mw_part(input, at, input.length);
        bool is_at_name =
            at >= s->passed + s->of_prompt && mw_kinds_at(form, states) & MW_NAME_HOLE;
        mw_finding is_named = is_at_name ? is_named_call(s, states, rest) : MW_NO;
        if (is_named == MW_YES) {
            s->handover = (mw_handover){states, s->length - rest.length};
            return MW_YES;
        }
        may_be_name = may_be_name || is_named == MW_TOO_SOON;
        states = mw_form_after(form, states, mw_part(rest, 0, 1));
    }
    unsigned ahead = mw_kinds_ahead(form, states);
    bool opens = s->is_after_marker && ahead & MW_NAME_HOLE && !(ahead & all_but_calls);
    if (opens || ahead & s->goal)
        s->handover = (mw_handover){states, s->length};
    if (opens && s->length)
        return MW_YES;
    return ahead || may_be_name ? MW_TOO_SOON : MW_NO;
}

/* A model may stray from its form, and what it writes then is text too. */
static bool pass_stray_character(mw_sorter *s) {
    size_t first = s->passed + s->of_prompt;
    s->is_in_thought = s->is_in_thought && !s->is_after_marker;
    mw_text held = mw_held_text(s), stray = mw_part(held, 0, mw_character_at(held, 0).length);
    bool is_added = add_text(s, stray);
    cut_out(&s->input, first, first + stray.length);
    return is_added;
}

/* The parser misreads a text that ends inside a character. */
static mw_sorting sort(mw_sorter *s) {
    while (!mw_utf8_unfinished(s->input.at, s->input.count)) {
        mw_span spans[MOST_SPANS];
        size_t count =
            mw_form_parse(s->chat->form, mw_text_of(s->input), s->passed, spans, MOST_SPANS);
        bool is_parsed = count != MW_UNPARSED;
        mw_sorting sorting = is_parsed ? pass_spans(s, spans, count) : MW_SORTED;
        if (sorting != MW_SORTED || s->passed == s->input.count)
            return sorting;
        bool has_marker = ends_in_marker(s);
        s->is_after_marker = s->is_after_marker || has_marker;
        mw_finding opens_call = follow_held(s);
        if (opens_call == MW_YES)
            return MW_OPENS_CALL;
        if (is_parsed && has_marker)
            return pass_markup(s, s->input.count) ? MW_SORTED : MW_SORTER_FAILED;
        size_t held = mw_held_text(s).length;
        if (!held || ((is_parsed || opens_call == MW_TOO_SOON) && held < MOST_HELD))
            return MW_SORTED;
        if (s->goal)
            return MW_BEGINS_ANSWER;
        if (!pass_stray_character(s))
            return MW_SORTER_FAILED;
    }
    return MW_SORTED;
}

/* ---- The reply ---- */

bool mw_sorter_begin(mw_sorter *s) {
    const mw_form *form = s->chat->form;
    s->states = mw_form_first_states(form);
    s->handover.states = s->states;
    for (size_t i = 0; i < form->start.length; i++) {
        s->of_prompt++;
        if (!MW_PUSH(&s->input, form->start.bytes[i]) || sort(s) == MW_SORTER_FAILED)
            return false;
    }
    return true;
}

mw_sorting mw_sort_byte(mw_sorter *s, char byte) {
    s->length++;
    return MW_PUSH(&s->input, byte) ? sort(s) : MW_SORTER_FAILED;
}

bool mw_sorter_end(mw_sorter *s) {
    mw_text held = mw_held_text(s);
    bool is_markup = s->is_after_marker && s->length > held.length;
    if (s->chat->is_raw || (!is_markup && (!s->goal || s->is_in_thought)))
        return add_text(s, held);
    return true;
}

void mw_sorter_release(mw_sorter *s) {
    free(s->thought.at);
    free(s->content.at);
    free(s->input.at);
}
