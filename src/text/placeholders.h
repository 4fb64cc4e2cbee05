/* Training data has placeholders where names, addresses and keys stood, so models write them too.
 */
#ifndef MW_PLACEHOLDERS_H
#define MW_PLACEHOLDERS_H

#include "text/characters.h"

/* A set of them, with a bit for each. */
typedef unsigned mw_placeholders;

/* Those that a file does not have itself. */
mw_placeholders mw_placeholders_not_in(mw_text before, mw_text after);
/* Whether the byte at `at` is part of one. A text that is not `whole` may go on. */
mw_finding mw_is_in_placeholder(mw_placeholders set, mw_text text, size_t at, bool whole);
/* Whether the text ends in one, but for the marks after its last letter. */
bool mw_ends_in_placeholder(mw_placeholders set, mw_text text);

#endif
