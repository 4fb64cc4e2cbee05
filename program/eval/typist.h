/* Someone who types a known text, and takes a suggestion for one key where it is right. */
#ifndef MW_TYPIST_H
#define MW_TYPIST_H

#include "base/base.h"

/* The editor indents, so a line's end and the blanks after it are one key, and one character. */
typedef struct {
    size_t characters, keys, wrong; /* `wrong` counts suggestions shown that were not all right */
    size_t tabs, taken;             /* suggestions that were taken whole, and their characters */
    size_t tabs_with_lines;         /* those that reached into a later line */
} typist_tally;

static inline double typist_saved(typist_tally tally) {
    return tally.characters ? 1 - (double)tally.keys / (double)tally.characters : 0;
}

/* In 100 characters. */
static inline double typist_wrong(typist_tally tally) {
    return tally.characters ? 100 * (double)tally.wrong / (double)tally.characters : 0;
}

static inline double typist_per_tab(typist_tally tally) {
    return tally.tabs ? (double)tally.taken / (double)tally.tabs : 0;
}

/* How many bytes the first key of this text writes. */
size_t typist_key_length(mw_text truth);
/* Presses one key at the start of `truth`, and returns how many bytes that wrote. One who goes
 * `by_words` takes a wrong suggestion's first word if that is right. */
size_t typist_press(typist_tally *tally, mw_text truth, mw_text suggestion, bool by_words);

/* The closers that an editor would have put after the cursor: those of the brackets and strings
 * that are open at the end of `line`. Returns their count, which is at most `room`. */
size_t typist_closers(mw_text line, char *closers, size_t room);

#endif
