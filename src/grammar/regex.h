#ifndef MW_REGEX_H
#define MW_REGEX_H

#include "grammar/writer.h"

/* In characters. */
typedef struct {
    double least, most;
} mw_lengths;

/* Writes one item for the texts that match, and says how long they can be. With `in_json` they are
 * spelled as inside a JSON string, and one anchor alone leaves the other end open. A refusal's
 * message starts with its place in the regex. */
mw_status mw_regex_write(mw_text regex, bool in_json, mw_writer *w, mw_lengths *lengths,
                         mw_error *error);

#endif
