/* What it is worth to end a suggestion at some place. It ends where that is greatest. */
#ifndef MW_GAIN_H
#define MW_GAIN_H

#include "base/base.h"

/* A place where the text could end, and leave a good file. */
typedef struct {
    mw_text text;  /* the new bytes before it */
    size_t keys;   /* that would type them */
    double chance; /* that they are right */
    bool is_in_later_line;
    bool meets_suffix; /* the model itself went on with the text after the cursor */
    double later_gain; /* of the suggestions that could follow it in its line */
} mw_possible_end;

typedef MW_ARRAY(mw_possible_end) mw_possible_ends;

/* Fills in `later_gain`. Gives NULL if none gains more than showing nothing does. */
const mw_possible_end *mw_best_end(mw_possible_ends ends);
/* The keys that type a text in an editor, where Enter also writes the next line's indentation. */
size_t mw_keys_to_type(mw_text text);

#endif
