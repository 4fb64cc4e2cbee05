/* Ghost text: what can be shown at an editor's cursor, so that accepting it leaves a good file. */
#ifndef MW_INLINE_H
#define MW_INLINE_H

#include "questions/inline/gain.h"

/* The places among which a finished job's ending was chosen, given the job's state. */
const mw_possible_ends *mw_inline_possible_ends(const void *state);

#endif
