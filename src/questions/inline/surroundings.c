#include "questions/inline/surroundings.h"

#include <limits.h>

#include "text/utf8.h"

enum {
    REACH = 1 << 13, /* bytes on each side that are searched for brackets */
    KEPT_LINES = 3
};

/* After a word, `'` is an apostrophe, unless the word is a string's prefix, as in f'...'. */
static bool starts_string(mw_text text, size_t at) {
    size_t start = at;
    if (text.bytes[at] != '\'')
        return text.bytes[at] == '"' || text.bytes[at] == '`';
    while (start > 0 && at - start < 2 && text.bytes[start - 1] &&
           strchr("bfruBFRUL", text.bytes[start - 1]))
        start--;
    return start == 0 || !mw_is_letter(mw_character_before(text, start).code);
}

void mw_nesting_step(mw_nesting *nesting, mw_text text, size_t at) {
    uint32_t code = mw_character_at(text, at).code;
    bool escaped = nesting->escaped;
    nesting->escaped = code == '\\' && !escaped;
    if (mw_opens(code) >= 0)
        nesting->depth[mw_opens(code)]++;
    else if (mw_closes(code) >= 0)
        nesting->depth[mw_closes(code)]--;
    else if (mw_ends_line(code) || (code == nesting->quote && !escaped))
        nesting->quote = 0;
    else if (!nesting->quote && !escaped && starts_string(text, at))
        nesting->quote = code;
}

/* Counts brackets that stay open, and those that close what was open before the text. */
static mw_nesting read_nesting(mw_text text, int *closed) {
    mw_nesting nesting = {0};
    memset(closed, 0, MW_BRACKET_KINDS * sizeof *closed);
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length) {
        mw_nesting_step(&nesting, text, at);
        int kind = mw_closes(mw_character_at(text, at).code);
        if (kind >= 0 && nesting.depth[kind] < 0) {
            nesting.depth[kind] = 0;
            closed[kind]++;
        }
    }
    return nesting;
}

static void read_brackets(mw_surroundings *around, mw_text before, mw_text after) {
    int unused[MW_BRACKET_KINDS], by_rest[MW_BRACKET_KINDS], by_all[MW_BRACKET_KINDS];
    mw_nesting open = read_nesting(before, unused);
    read_nesting(around->rest, by_rest);
    read_nesting(after, by_all);
    for (size_t kind = 0; kind < MW_BRACKET_KINDS; kind++) {
        int spare = by_rest[kind] ? 0 : MW_MAX(open.depth[kind] - by_all[kind], 0);
        bool free_to_close = !by_all[kind] && !around->rest.length;
        around->may_close[kind] = free_to_close ? INT_MAX : spare;
    }
    around->quote = open.quote;
    around->rest_closes_quote =
        open.quote && memchr(around->rest.bytes, (int)open.quote, around->rest.length);
}

static bool has_words(const mw_surroundings *around) {
    mw_text rest = around->rest;
    size_t at = mw_skip_blanks(rest, 0);
    uint32_t first = at < rest.length ? mw_character_at(rest, at).code : ' ';
    if (mw_closes(first) >= 0 || first == around->quote)
        return false;
    while (at < rest.length && !mw_is_letter(mw_character_at(rest, at).code))
        at += mw_character_at(rest, at).length;
    return at < rest.length;
}

static void read_lines_after(mw_surroundings *around, mw_text after) {
    size_t end = mw_line_end(after, 0);
    around->rest = mw_part(after, 0, mw_back_over_blanks(after, end));
    around->next_line = mw_part(after, 0, 0);
    while (end < after.length && !around->next_line.length) {
        size_t start = end + 1;
        end = mw_line_end(after, start);
        around->next_line = mw_part(after, start, MW_MAX(mw_back_over_blanks(after, end), start));
    }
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

bool mw_surroundings_read(mw_surroundings *around, mw_text before, mw_text after) {
    before = mw_part(before, before.length - MW_MIN(before.length, REACH), before.length);
    size_t line = mw_line_start(before, before.length), first = line;
    for (size_t count = 1; first > 0 && count < KEPT_LINES; count++)
        first = mw_line_start(before, first - 1 - (first > 1 && before.bytes[first - 2] == '\r'));
    if (!MW_RESERVE(&around->before, 1) || !MW_RESERVE(&around->after, 1) ||
        !MW_APPEND(&around->before, before.bytes + first, before.length - first) ||
        !MW_APPEND(&around->after, after.bytes, MW_MIN(after.length, REACH)))
        return false;
    after = (mw_text){around->after.at, around->after.count};
    around->line = line - first;
    around->line_end = find_line_end(before, after);
    read_lines_after(around, after);
    read_brackets(around, before, after);
    around->rest_has_words = has_words(around);
    return true;
}

void mw_surroundings_release(mw_surroundings *around) {
    free(around->before.at);
    free(around->after.at);
}
