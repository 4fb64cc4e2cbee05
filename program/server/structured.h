/* Other servers' ways to say what the text must be, in our own terms. */
#ifndef MW_STRUCTURED_H
#define MW_STRUCTURED_H

#include "exchange.h"

/* Takes those fields out, and sets `choices`, `regex`, `json_schema` or `grammar`. */
mw_status read_structured_fields(exchange *x);
/* For a chat whose tool_choice forces one function: its arguments are the text. */
mw_status read_forced_tool(exchange *x);
/* Makes a message's content the arguments of that call. `begins` is for its first part. */
void make_tool_call(const sample *s, json_t *message, bool begins);

#endif
