#include "questions/inline/surroundings.h"

#include <limits.h>

#include "text/utf8.h"

enum {
    REACH = 1 << 13,      /* bytes on each side that are searched for brackets */
    LONG_REACH = 1 << 17, /* for the start of a long string or comment, and for definitions */
    KEPT_LINES = 3
};

static mw_text last_bytes(mw_text text, size_t most) {
    return mw_part(text, text.length - MW_MIN(text.length, most), text.length);
}

static void read_brackets(mw_surroundings *around, const mw_language *language, mw_text before,
                          mw_text after) {
    mw_nesting open = {.language = language};
    mw_nesting_read(&open, last_bytes(before, language ? LONG_REACH : REACH));
    around->nesting = mw_nesting_from(open);
    mw_nesting by_rest = around->nesting, by_all = around->nesting;
    mw_nesting_read(&by_rest, around->rest);
    mw_nesting_read(&by_all, after);
    for (size_t kind = 0; kind < MW_BRACKET_KINDS; kind++) {
        int spare = by_rest.closed[kind] ? 0 : MW_MAX(open.open[kind] - by_all.closed[kind], 0);
        bool is_text = language && open.closer.length && !by_rest.closed[kind];
        around->may_close[kind] =
            is_text || (!by_all.closed[kind] && !around->rest.length) ? INT_MAX : spare;
    }
    around->rest_closes_quote =
        mw_in_string(&open) && memchr(around->rest.bytes, *open.closer.bytes, around->rest.length);
}

static bool has_words(const mw_surroundings *around) {
    mw_text rest = around->rest;
    size_t at = mw_skip_blanks(rest, 0);
    uint32_t first = at < rest.length ? mw_character_at(rest, at).code : ' ';
    if (mw_closes(first) >= 0 ||
        (mw_in_string(&around->nesting) && first == (uint32_t)*around->nesting.closer.bytes))
        return false;
    while (at < rest.length && !mw_is_letter(mw_character_at(rest, at).code))
        at += mw_character_at(rest, at).length;
    return at < rest.length;
}

static void read_lines_after(mw_surroundings *around, mw_text after) {
    size_t end = mw_line_end(after, 0);
    around->rest = mw_part(after, 0, mw_back_over_blanks(after, end));
    for (size_t count = 0; end < after.length && count < MW_NEXT_LINES;) {
        size_t start = end + 1;
        end = mw_line_end(after, start);
        around->next_lines[count] =
            mw_part(after, start, MW_MAX(mw_back_over_blanks(after, end), start));
        count += around->next_lines[count].length > 0;
    }
}

/* The cursor stands alone, indented under a line that opens a block, and nothing else is in that.
 */
static bool is_empty_body(const mw_surroundings *around, mw_text before) {
    size_t line = mw_line_start(before, before.length), depth = before.length - line;
    if (!line || around->rest.length || around->nesting.closer.length ||
        mw_skip_blanks(before, line) < before.length)
        return false;
    size_t start = mw_previous_line(before, line);
    size_t end = mw_back_over_blanks(before, mw_line_end(before, start));
    return end > start && strchr(":{", before.bytes[end - 1]) && !around->is_json &&
           mw_skip_blanks(before, start) - start < depth &&
           mw_skip_blanks(around->next_lines[0], 0) < depth;
}

/* As the line before the cursor's ends, or else the cursor's own. */
static const char *find_line_end(mw_text before, mw_text after) {
    size_t start = mw_line_start(before, before.length), end = mw_line_end(after, 0);
    if (start && before.bytes[start - 1] == '\r')
        return "\r";
    if (start)
        return start > 1 && before.bytes[start - 2] == '\r' ? "\r\n" : "\n";
    if (end == after.length || after.bytes[end] == '\n')
        return "\n";
    return end + 1 < after.length && after.bytes[end + 1] == '\n' ? "\r\n" : "\r";
}

/* Which of the two blanks the lines' indentation holds, as bits. A single space may lead a
 * comment's star. */
enum {
    HAS_SPACES = 1,
    HAS_TABS = 2
};

static unsigned indentation_of(mw_text text) {
    unsigned found = 0;
    for (size_t at = mw_next_line(text, 0); at < text.length; at = mw_next_line(text, at)) {
        size_t indent = mw_skip_blanks(text, at) - at;
        if (memmem(text.bytes + at, indent, "  ", 2))
            found |= HAS_SPACES;
        if (memchr(text.bytes + at, '\t', indent))
            found |= HAS_TABS;
    }
    return found;
}

static char find_foreign_indent(mw_text before, mw_text after) {
    unsigned found = indentation_of(before) | indentation_of(after);
    if (found == HAS_TABS)
        return ' ';
    return found == HAS_SPACES ? '\t' : 0;
}

/* With brackets, and then a string or a number. */
static bool starts_as_json(mw_text text) {
    size_t at = 0;
    while (at < text.length && text.bytes[at] && strchr(at ? "[{ \t\r\n" : "[{", text.bytes[at]))
        at++;
    return at > 0 && (at == text.length || strchr("\"-0123456789", text.bytes[at]));
}

bool mw_surroundings_read(mw_surroundings *around, const mw_language *language, mw_text all,
                          mw_text after) {
    mw_text before = last_bytes(all, REACH);
    around->unwanted = mw_placeholders_not_in(all, after);
    size_t line = mw_line_start(before, before.length), first = line;
    for (size_t count = 1; first > 0 && count < KEPT_LINES; count++)
        first = mw_previous_line(before, first);
    if (!mw_find_defined(last_bytes(all, LONG_REACH),
                         mw_part(after, 0, MW_MIN(after.length, LONG_REACH)), &around->defined) ||
        !MW_RESERVE(&around->before, 1) || !MW_RESERVE(&around->after, 1) ||
        !MW_APPEND(&around->before, before.bytes + first, before.length - first) ||
        !MW_APPEND(&around->after, after.bytes, MW_MIN(after.length, REACH)))
        return false;
    after = (mw_text){around->after.at, around->after.count};
    around->line = line - first;
    around->line_end = find_line_end(before, after);
    around->foreign_indent = find_foreign_indent(before, after);
    read_lines_after(around, after);
    read_brackets(around, language, all, after);
    around->is_json = language ? mw_is_json(language) : starts_as_json(all);
    around->is_empty_body = is_empty_body(around, before);
    around->rest_has_words = has_words(around);
    return true;
}

void mw_surroundings_release(mw_surroundings *around) {
    free(around->before.at);
    free(around->after.at);
    free(around->defined.at);
}
