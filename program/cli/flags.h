/* How the words of a command line become fields. */
#ifndef MW_FLAGS_H
#define MW_FLAGS_H

#include "table.h"

/* Flags become the fields of a JSON object, as in a batch line. */
mw_status parse_flags(const command *chosen, int count, char **words, json_t *fields,
                      json_t *arguments, mw_error *error);

#endif
