/* Where a suggestion may end, so that accepting it leaves a good file. docs/editors.md has the
 * rules.
 */
#ifndef MW_ENDING_H
#define MW_ENDING_H

#include "questions/inline/gain.h"
#include "questions/inline/surroundings.h"

/* How likely each start of the text is. */
typedef struct {
    double typed_logprob;
    const mw_step *steps;
    size_t count;
} mw_odds;

/* What the model has written so far. */
typedef struct {
    mw_text text;     /* the surroundings' `before`, and then the new bytes */
    size_t confident; /* how many of the new bytes may be shown */
    bool whole;       /* the model ended it here */
    bool has_lines;   /* it may go on past the cursor's line */
    bool takes_all;   /* the last possible end is wanted, and not the one that gains most */
    mw_odds odds;
} mw_written;

typedef struct {
    mw_finish cause; /* MW_FINISH_NONE while more text could make it longer */
    bool is_past_first_line;
    bool is_short_of_memory;
} mw_ending;

/* Appends the places where it may end to `ends`, unless that is NULL. */
mw_ending mw_find_ending(const mw_surroundings *around, mw_written written, mw_possible_ends *ends);

#endif
