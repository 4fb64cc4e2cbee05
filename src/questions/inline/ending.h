/* Where a suggestion ends, so that accepting it leaves a good file. docs/editors.md has the rules.
 */
#ifndef MW_ENDING_H
#define MW_ENDING_H

#include "questions/inline/surroundings.h"

/* How likely each start of the text is. */
typedef struct {
    double typed_logprob;
    const mw_step *steps;
    size_t count;
    double least; /* the threshold, or 0 */
} mw_odds;

/* What the model has written so far. */
typedef struct {
    mw_text text;     /* the surroundings' `before`, and then the new bytes */
    size_t confident; /* how many of the new bytes may be shown */
    bool whole;       /* the model ended it here */
    bool block;
    mw_odds odds;
} mw_written;

typedef struct {
    size_t length;   /* of the new bytes to show */
    mw_finish cause; /* MW_FINISH_NONE while more text could make it longer */
} mw_ending;

mw_ending mw_find_ending(const mw_surroundings *around, mw_written written);

#endif
