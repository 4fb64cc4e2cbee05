/* Other servers' ways to say what the text must be, in our own terms. */
#ifndef MW_STRUCTURED_H
#define MW_STRUCTURED_H

#include "exchange.h"

/* Takes those fields out, and sets `choices`, `regex`, `json_schema` or `grammar`. */
mw_status read_structured_fields(exchange *x);

#endif
