/* Flags as llama.cpp's programs spell them, and hints for words that are wrong. */
#ifndef MW_CLI_SPELLING_H
#define MW_CLI_SPELLING_H

#include "table.h"

/* Our name for that flag, which has its dashes; NULL if it is not one of theirs. */
const char *our_name_for(mw_text theirs);
mw_status refuse_flag(const command *chosen, const char *word, mw_error *error);
/* Whether the word could be a slip for the known one, and is nearer than `*distance`, which it then
 * lowers. */
bool is_nearer(const char *word, const char *known, size_t *distance);

#endif
