/* JSON that is written out as it stands. This is the one way in which we hold what Jansson cannot:
 * a whole number past 2^63, and the large parts of an answer, which take a tenth of the memory so.
 *
 * In Jansson's tree such a part is a string that starts with the byte 0xFF, which no UTF-8 text
 * has. Only the functions here look inside one, and only they may write a tree that has any. */
#ifndef MW_VERBATIM_H
#define MW_VERBATIM_H

#include <jansson.h>

#include "base/base.h"

json_t *mw_verbatim(mw_text json);
/* Its text; NULL for any other value. */
const char *mw_verbatim_text(const json_t *value);
/* Takes a finished part of a large answer, and gives it as verbatim text. */
json_t *mw_pack_json(json_t *value);

/* Compact and on one line, as llama.vim needs. Takes the value; NULL if memory is short. */
char *mw_dump_json(json_t *value);
/* The same, with as many digits as each real needs. */
char *mw_dump_json_exactly(json_t *value);

#endif
