/* Other servers' ways to say what the text must be, in our own terms. */
#ifndef MW_STRUCTURED_H
#define MW_STRUCTURED_H

#include "exchange.h"

/* Takes those fields out, and sets `choices`, `regex`, `json_schema` or `grammar`. */
mw_status read_structured_fields(exchange *x);
/* Takes the value, which may be NULL. It fails if another field has given that rule. */
mw_status set_rule(exchange *x, const char *name, json_t *value);

#endif
