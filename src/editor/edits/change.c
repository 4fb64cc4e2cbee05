#include "editor/edits/change.h"

static bool differ_in_blanks_only(mw_text a, mw_text b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        i = mw_skip_blanks(a, i);
        j = mw_skip_blanks(b, j);
        if (i == a.length || j == b.length || a.bytes[i] != b.bytes[j])
            return i == a.length && j == b.length;
    }
}

mw_text mw_call_around(mw_text line, size_t at) {
    for (size_t depth = 0; at-- > 0;) {
        if (line.bytes[at] == ')') {
            depth++;
        } else if (line.bytes[at] == '(' && depth) {
            depth--;
        } else if (line.bytes[at] == '(') {
            mw_text before = mw_part(line, 0, at);
            mw_text name = at ? mw_take_lexeme(&before, true) : before;
            return mw_letters_in(name) ? name : (mw_text){0};
        }
    }
    return (mw_text){0};
}

bool mw_append_renamed(mw_bytes *made, const mw_change *c, mw_text line, size_t first) {
    if (!MW_RESERVE(made, 1) || !MW_APPEND(made, line.bytes, first))
        return false;
    for (mw_text rest = mw_part(line, first, line.length); rest.length;) {
        mw_text lexeme = mw_take_lexeme(&rest, false);
        if (mw_same_text(lexeme, c->old))
            lexeme = c->new;
        if (!MW_APPEND(made, lexeme.bytes, lexeme.length))
            return false;
    }
    return true;
}

static mw_change cut_at(mw_text old, mw_text new, size_t begin, size_t old_end, size_t new_end) {
    return (mw_change){.left = mw_part(old, 0, begin),
                       .old = mw_part(old, begin, old_end),
                       .new = mw_part(new, begin, new_end),
                       .right = mw_part(old, old_end, old.length)};
}

/* One word has become another, perhaps in several places of the line. */
static bool find_rename(mw_text old, mw_text new, size_t begin, mw_change *found) {
    mw_text before = mw_word_at(old, begin), after = mw_word_at(new, begin);
    if (!before.length || !after.length || (*before.bytes >= '0' && *before.bytes <= '9'))
        return false;
    mw_bytes made = {0};
    *found = cut_at(old, new, begin, begin + before.length, begin + after.length);
    found->is_rename = true;
    bool is_all =
        mw_append_renamed(&made, found, old, begin) && mw_same_text(mw_text_of(made), new);
    free(made.at);
    return is_all;
}

bool mw_find_change(mw_text old, mw_text new, mw_change *found) {
    size_t begin = mw_common_bytes(old.bytes, new.bytes, MW_MIN(old.length, new.length)), same = 0;
    if (!mw_letters_in(old) || mw_is_blank_line(new) || differ_in_blanks_only(old, new))
        return false;
    while (!mw_is_lexeme_boundary(old, begin) || !mw_is_lexeme_boundary(new, begin))
        begin--;
    if (find_rename(old, new, begin, found))
        return true;
    while (same < MW_MIN(old.length, new.length) - begin &&
           old.bytes[old.length - 1 - same] == new.bytes[new.length - 1 - same])
        same++;
    while (!mw_is_lexeme_boundary(old, old.length - same) ||
           !mw_is_lexeme_boundary(new, new.length - same))
        same--;
    *found = cut_at(old, new, begin, old.length - same, new.length - same);
    mw_text added = found->new;
    bool is_last = added.length && *added.bytes == ',' && same && *found->right.bytes == ')';
    bool is_first = begin && old.bytes[begin - 1] == '(' && memchr(added.bytes, ',', added.length);
    if (!found->old.length && (is_last || is_first))
        found->call = mw_call_around(old, begin);
    return true;
}

uint64_t mw_change_hash(const mw_change *c) {
    if (c->kind == MW_CHANGES_LINE)
        return mw_mix(mw_hash_bytes(c->old), mw_hash_bytes(c->new));
    return mw_mix(mw_hash_bytes(mw_trimmed(c->kind == MW_ADDS_LINES ? c->new : c->old)), c->kind);
}
