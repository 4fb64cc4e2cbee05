#include "editor/change.h"

#include "text/characters.h"
#include "text/utf8.h"

enum {
    ENOUGH_LETTERS = 3 /* in the old text and its neighbours, to search for */
};

static bool is_word(char byte) {
    return mw_is_word_byte((unsigned char)byte);
}

static bool is_boundary(mw_text text, size_t at) {
    return !at || at == text.length || !is_word(text.bytes[at - 1]) || !is_word(text.bytes[at]);
}

static size_t token_end(mw_text text, size_t at) {
    for (at++; !is_boundary(text, at);)
        at++;
    return at;
}

static size_t token_start(mw_text text, size_t at) {
    for (at--; !is_boundary(text, at);)
        at--;
    return at;
}

static size_t letters_in(mw_text text) {
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += is_word(text.bytes[at]);
    return count;
}

static bool stands_at(mw_text line, size_t at, mw_text part) {
    return part.length <= line.length - at &&
           mw_same_text(mw_part(line, at, at + part.length), part) && is_boundary(line, at) &&
           is_boundary(line, at + part.length);
}

/* ---- Learning ---- */

static bool differ_in_blanks_only(mw_text a, mw_text b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        i = mw_skip_blanks(a, i);
        j = mw_skip_blanks(b, j);
        if (i == a.length || j == b.length || a.bytes[i] != b.bytes[j])
            return i == a.length && j == b.length;
    }
}

/* The name of the innermost call that is open here. */
static mw_text call_around(mw_text line, size_t at) {
    for (size_t depth = 0; at-- > 0;) {
        if (line.bytes[at] == ')')
            depth++;
        else if (line.bytes[at] == '(' && depth)
            depth--;
        else if (line.bytes[at] == '(')
            return at && is_word(line.bytes[at - 1]) ? mw_part(line, token_start(line, at), at)
                                                     : (mw_text){0};
    }
    return (mw_text){0};
}

static mw_change cut_at(mw_text old, mw_text new, size_t begin, size_t old_end, size_t new_end) {
    return (mw_change){.left = mw_part(old, 0, begin),
                       .old = mw_part(old, begin, old_end),
                       .new = mw_part(new, begin, new_end),
                       .right = mw_part(old, old_end, old.length)};
}

/* One word has become another, perhaps in several places of the line. */
static bool find_rename(mw_text old, mw_text new, size_t begin, mw_change *found) {
    if (begin == old.length || begin == new.length || !is_word(new.bytes[begin]) ||
        !is_word(old.bytes[begin]) || (old.bytes[begin] >= '0' && old.bytes[begin] <= '9'))
        return false;
    mw_bytes made = {0};
    *found = cut_at(old, new, begin, token_end(old, begin), token_end(new, begin));
    found->is_rename = true;
    bool is_all = mw_make_change(found, old, begin, &made) &&
                  mw_same_text((mw_text){made.at, made.count}, new);
    free(made.at);
    return is_all;
}

bool mw_find_change(mw_text old, mw_text new, mw_change *found) {
    size_t begin = mw_common_bytes(old.bytes, new.bytes, MW_MIN(old.length, new.length)), same = 0;
    if (!letters_in(old) || mw_skip_blanks(new, 0) == new.length || differ_in_blanks_only(old, new))
        return false;
    while (!is_boundary(old, begin) || !is_boundary(new, begin))
        begin--;
    if (find_rename(old, new, begin, found))
        return true;
    while (same < MW_MIN(old.length, new.length) - begin &&
           old.bytes[old.length - 1 - same] == new.bytes[new.length - 1 - same])
        same++;
    while (!is_boundary(old, old.length - same) || !is_boundary(new, new.length - same))
        same--;
    *found = cut_at(old, new, begin, old.length - same, new.length - same);
    mw_text added = found->new;
    bool is_last = added.length && *added.bytes == ',' && same && *found->right.bytes == ')';
    bool is_first = begin && old.bytes[begin - 1] == '(' && memchr(added.bytes, ',', added.length);
    if (!found->old.length && (is_last || is_first))
        found->call = call_around(old, begin);
    return true;
}

uint64_t mw_change_hash(const mw_change *c) {
    return mw_mix(mw_hash_bytes(c->old), mw_hash_bytes(c->new));
}

/* ---- Applying ---- */

/* Counts the tokens on which two texts agree, from their ends or their starts, and their letters.
 */
static size_t agree(mw_text a, mw_text b, bool from_end, size_t *letters) {
    size_t count = 0;
    while (a.length && b.length) {
        mw_text x = from_end ? mw_part(a, token_start(a, a.length), a.length)
                             : mw_part(a, 0, token_end(a, 0));
        mw_text y = from_end ? mw_part(b, token_start(b, b.length), b.length)
                             : mw_part(b, 0, token_end(b, 0));
        if (!mw_same_text(x, y))
            break;
        if (*x.bytes != ' ' && *x.bytes != '\t')
            count++;
        *letters += letters_in(x);
        a = mw_part(a, from_end ? 0 : x.length, a.length - (from_end ? x.length : 0));
        b = mw_part(b, from_end ? 0 : y.length, b.length - (from_end ? y.length : 0));
    }
    return count;
}

/* The new text stands there already, around the old or beside the place. */
static bool is_made(const mw_change *c, mw_text line, size_t at) {
    for (size_t start = at - MW_MIN(at, c->new.length); c->new.length > c->old.length &&start <= at;
         start++)
        if (start + c->new.length >= at + c->old.length && stands_at(line, start, c->new))
            return true;
    return false;
}

static bool is_same_argument(const mw_change *c, mw_text line, size_t at) {
    bool is_last = c->call.length && *c->new.bytes == ',';
    bool is_there =
        is_last ? at && at < line.length && line.bytes[at] == ')' && line.bytes[at - 1] != '('
                : at && line.bytes[at - 1] == '(';
    return c->call.length && is_there && mw_same_text(call_around(line, at), c->call);
}

size_t mw_find_match(const mw_change *c, mw_text line, size_t from, mw_agreement *found) {
    for (size_t at = from; at <= line.length; at++) {
        if (!stands_at(line, at, c->old))
            continue;
        size_t letters = letters_in(c->old), end = at + c->old.length;
        mw_text left = mw_part(line, 0, at), right = mw_part(line, end, line.length);
        *found = (mw_agreement){agree(left, c->left, true, &letters),
                                agree(right, c->right, false, &letters), false};
        found->is_whole_line =
            letters == letters_in(line) &&
            letters == letters_in(c->left) + letters_in(c->old) + letters_in(c->right);
        bool is_known = c->is_rename || (c->call.length ? is_same_argument(c, line, at)
                                                        : letters >= ENOUGH_LETTERS);
        if (is_known && !is_made(c, line, at))
            return at;
    }
    return SIZE_MAX;
}

bool mw_make_change(const mw_change *c, mw_text line, size_t first, mw_bytes *made) {
    size_t copied = 0;
    for (size_t at = first; at <= (c->is_rename ? line.length : first); at++) {
        if (at < copied || !stands_at(line, at, c->old))
            continue;
        if (!MW_RESERVE(made, 1) || !MW_APPEND(made, line.bytes + copied, at - copied) ||
            !MW_APPEND(made, c->new.bytes, c->new.length))
            return false;
        copied = at + c->old.length;
    }
    return MW_APPEND(made, line.bytes + copied, line.length - copied);
}
