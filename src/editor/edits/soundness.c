#include "editor/edits/soundness.h"

typedef struct {
    int open[MW_BRACKET_KINDS];
    int quotes;
} balance;

static void count_marks(mw_text text, int sign, balance *b) {
    for (size_t at = 0; at < text.length; at++) {
        uint32_t code = (unsigned char)text.bytes[at];
        if (code < 0x80 && mw_opens(code) >= 0)
            b->open[mw_opens(code)] += sign;
        else if (code < 0x80 && mw_closes(code) >= 0)
            b->open[mw_closes(code)] -= sign;
        else if (code == '"')
            b->quotes++;
    }
}

/* These give an empty text if all the lines on that side are blank. */
static mw_text last_line_before(mw_text text, size_t line) {
    while (line > 0) {
        line = mw_previous_line(text, line);
        if (!mw_is_blank_line(mw_line_at(text, line)))
            return mw_line_at(text, line);
    }
    return mw_part(text, 0, 0);
}

static mw_text first_line_from(mw_text text, size_t line) {
    while (line < text.length && mw_is_blank_line(mw_line_at(text, line)))
        line = mw_next_line(text, line);
    return mw_line_at(text, line);
}

/* A header needs a deeper line after it, and a line that ends in a word or a closer has none. */
static bool may_follow(mw_text above, mw_text below) {
    size_t end = mw_back_over_blanks(above, above.length);
    if (!end)
        return true;
    bool is_deeper = mw_indent_of(below) > mw_indent_of(above);
    if (above.bytes[end - 1] == ':')
        return is_deeper;
    return !is_deeper || strchr("{([,\\=|&+>", above.bytes[end - 1]);
}

/* A line that moves sideways must not make a step in, where there was none. */
static bool makes_no_step(const mw_line_edit *edit, mw_text text) {
    size_t old = mw_indent_of(mw_line_at(text, edit->begin));
    size_t new = mw_indent_of(mw_text_of(edit->new));
    size_t above = mw_indent_of(last_line_before(text, edit->begin));
    size_t below = mw_indent_of(first_line_from(text, mw_next_line(text, edit->begin)));
    return !(new < below &&below <= old) && !(old <= above && above < new);
}

static bool keeps_indentation(const mw_line_edit *edit, mw_text text) {
    if (edit->kind == MW_CHANGES_LINE)
        return makes_no_step(edit, text);
    mw_text above = last_line_before(text, edit->begin), below = first_line_from(text, edit->end);
    mw_text new = mw_text_of(edit->new);
    if (edit->kind == MW_DELETES_LINES)
        return may_follow(above, below);
    return may_follow(above, first_line_from(new, 0)) &&
           may_follow(last_line_before(new, new.length), below);
}

bool mw_are_sound(const mw_line_edit *edits, size_t count, mw_text text) {
    balance b = {0};
    for (const mw_line_edit *edit = edits; edit < edits + count; edit++) {
        /* Lines that are deleted and added at one place stand in for each other. */
        bool is_replaced = (edit > edits && edit[-1].end == edit->begin) ||
                           (edit + 1 < edits + count && edit->end == edit[1].begin);
        if (!is_replaced && !keeps_indentation(edit, text))
            return false;
        count_marks(mw_part(text, edit->begin, edit->end), -1, &b);
        count_marks(mw_text_of(edit->new), 1, &b);
    }
    for (size_t kind = 0; kind < MW_BRACKET_KINDS; kind++)
        if (b.open[kind])
            return false;
    return b.quotes % 2 == 0;
}
