/* Where two examples of a change differ in a word, that word is a hole, which any word can fill.
 * The newest example is then a pattern. In one of several lines, indentation does not count. */
#ifndef MW_EDITS_HOLES_H
#define MW_EDITS_HOLES_H

#include "editor/edits/lexemes.h"

enum {
    MW_MOST_HOLES = 2 /* with more, two examples have little in common */
};

typedef struct {
    struct mw_hole {
        mw_text word;    /* in the pattern */
        mw_text filling; /* empty while it is not known */
    } at[MW_MOST_HOLES];
    size_t count;
} mw_holes;

/* NULL if the word is no hole. */
const struct mw_hole *mw_hole_for(const mw_holes *holes, mw_text word);
/* Adds the words in which the two differ. False if they differ in more than a few words. */
bool mw_add_holes(mw_text pattern, mw_text other, mw_holes *holes);
/* Where the pattern ends if it stands at `at`, or else SIZE_MAX. It fills the holes that it passes.
 */
size_t mw_match_pattern(mw_text pattern, mw_text text, size_t at, mw_holes *holes);
/* Fills holes from the words that have their places in `text`, as far as the two run alike. */
void mw_fill_holes(mw_text pattern, mw_text text, bool from_end, mw_holes *holes);
/* False if a hole in it has no filling, or if memory is short. */
bool mw_append_filled(mw_bytes *text, mw_text pattern, const mw_holes *holes);
/* How many lexemes are neither holes nor blanks. It adds their letters to `letters`. */
size_t mw_count_fixed(mw_text pattern, const mw_holes *holes, size_t *letters);

#endif
