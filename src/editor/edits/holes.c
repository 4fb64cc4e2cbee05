#include "editor/edits/holes.h"

static bool is_word(mw_text lexeme) {
    return mw_letters_in(lexeme) > 0;
}

static mw_text take_next(mw_text *text) {
    mw_text lexeme = mw_take_lexeme(text, false);
    if (*lexeme.bytes == '\n')
        *text = mw_part(*text, mw_indent_of(*text), text->length);
    return lexeme;
}

const struct mw_hole *mw_hole_for(const mw_holes *holes, mw_text word) {
    for (size_t i = 0; i < holes->count; i++)
        if (mw_same_text(holes->at[i].word, word))
            return &holes->at[i];
    return NULL;
}

/* False if the hole has another filling already. */
static bool fill(mw_holes *holes, const struct mw_hole *hole, mw_text word) {
    if (!hole->filling.length)
        holes->at[hole - holes->at].filling = word;
    return mw_same_text(hole->filling, word);
}

bool mw_add_holes(mw_text pattern, mw_text other, mw_holes *holes) {
    while (pattern.length && other.length) {
        mw_text own = take_next(&pattern), theirs = take_next(&other);
        if (mw_same_text(own, theirs) || (is_word(theirs) && mw_hole_for(holes, own)))
            continue;
        if (!is_word(own) || !is_word(theirs) || holes->count == MW_MOST_HOLES)
            return false;
        holes->at[holes->count++] = (struct mw_hole){.word = own};
    }
    return !pattern.length && !other.length;
}

size_t mw_match_pattern(mw_text pattern, mw_text text, size_t at, mw_holes *holes) {
    mw_text rest = mw_part(text, at, text.length);
    if (!mw_is_lexeme_boundary(text, at))
        return SIZE_MAX;
    while (pattern.length) {
        if (!rest.length)
            return SIZE_MAX;
        mw_text own = take_next(&pattern), theirs = take_next(&rest);
        const struct mw_hole *hole = mw_hole_for(holes, own);
        if (hole ? !is_word(theirs) || !fill(holes, hole, theirs) : !mw_same_text(own, theirs))
            return SIZE_MAX;
    }
    return text.length - rest.length;
}

void mw_fill_holes(mw_text pattern, mw_text text, bool from_end, mw_holes *holes) {
    while (holes->count && pattern.length && text.length) {
        mw_text own = mw_take_lexeme(&pattern, from_end), theirs = mw_take_lexeme(&text, from_end);
        if (!mw_same_text(own, theirs) && !(is_word(own) && is_word(theirs)))
            return;
        const struct mw_hole *hole = mw_hole_for(holes, own);
        if (hole)
            fill(holes, hole, theirs);
    }
}

bool mw_append_filled(mw_bytes *text, mw_text pattern, const mw_holes *holes) {
    while (pattern.length) {
        mw_text lexeme = mw_take_lexeme(&pattern, false);
        const struct mw_hole *hole = mw_hole_for(holes, lexeme);
        if (hole)
            lexeme = hole->filling;
        if (!lexeme.length || !MW_APPEND(text, lexeme.bytes, lexeme.length))
            return false;
    }
    return true;
}

size_t mw_count_fixed(mw_text pattern, const mw_holes *holes, size_t *letters) {
    size_t count = 0;
    while (pattern.length) {
        mw_text lexeme = mw_take_lexeme(&pattern, false);
        if ((unsigned char)*lexeme.bytes <= ' ' || mw_hole_for(holes, lexeme))
            continue;
        count++;
        *letters += mw_letters_in(lexeme);
    }
    return count;
}
