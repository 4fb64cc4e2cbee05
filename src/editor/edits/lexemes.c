#include "editor/edits/lexemes.h"

#include "text/utf8.h"

static bool is_letter(char byte) {
    return mw_is_word_byte((unsigned char)byte);
}

bool mw_is_lexeme_boundary(mw_text text, size_t at) {
    return !at || at == text.length || !is_letter(text.bytes[at - 1]) || !is_letter(text.bytes[at]);
}

mw_text mw_take_lexeme(mw_text *text, bool from_end) {
    const mw_text all = *text;
    size_t at = from_end ? all.length - 1 : 1;
    while (!mw_is_lexeme_boundary(all, at))
        at = from_end ? at - 1 : at + 1;
    mw_text before = mw_part(all, 0, at), after = mw_part(all, at, all.length);
    *text = from_end ? before : after;
    return from_end ? after : before;
}

size_t mw_letters_in(mw_text text) {
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        if (is_letter(text.bytes[at]))
            count++;
    return count;
}

bool mw_stands_at(mw_text text, size_t at, mw_text part) {
    return mw_starts_with(mw_part(text, at, text.length), part) &&
           mw_is_lexeme_boundary(text, at) && mw_is_lexeme_boundary(text, at + part.length);
}

size_t mw_count_agreeing(mw_text a, mw_text b, bool from_end, size_t *letters) {
    size_t count = 0;
    while (a.length && b.length) {
        mw_text own = mw_take_lexeme(&a, from_end);
        if (!mw_same_text(own, mw_take_lexeme(&b, from_end)))
            break;
        if (*own.bytes != ' ' && *own.bytes != '\t')
            count++;
        *letters += mw_letters_in(own);
    }
    return count;
}

mw_text mw_trimmed(mw_text lines) {
    size_t end = lines.length;
    if (end && lines.bytes[end - 1] == '\n')
        end--;
    if (end && lines.bytes[end - 1] == '\r')
        end--;
    return mw_part(lines, MW_MIN(mw_indent_of(lines), end), end);
}
