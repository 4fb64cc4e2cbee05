/* Someone who types a known text, and takes a suggestion for one key where it is right. */
#ifndef MW_TYPIST_H
#define MW_TYPIST_H

#include "base/base.h"

typedef struct {
    size_t characters, keys, wrong; /* `wrong` counts suggestions shown that were not all right */
} typist_tally;

static inline double typist_saved(typist_tally tally) {
    return tally.characters ? 1 - (double)tally.keys / (double)tally.characters : 0;
}

/* In 100 characters. */
static inline double typist_wrong(typist_tally tally) {
    return tally.characters ? 100 * (double)tally.wrong / (double)tally.characters : 0;
}

/* Presses one key at the start of `truth`, and returns how many bytes that wrote. One who goes
 * `by_words` takes a wrong suggestion's first word if that is right. */
size_t typist_press(typist_tally *tally, mw_text truth, mw_text suggestion, bool by_words);

/* The closers that an editor would have put after the cursor: those of the brackets and strings
 * that are open at the end of `line`. Returns their count, which is at most `room`. */
size_t typist_closers(mw_text line, char *closers, size_t room);

#endif
