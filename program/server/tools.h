/* Tool calls in a chat. An answer has up to three stages, and each is a completion of its own: free
 * text until the model opens a call, an exact choice among the names, and the arguments under their
 * schema. `required` starts at the second, and a named function at the third. */
#ifndef MW_TOOLS_H
#define MW_TOOLS_H

#include "exchange.h"

/* Reads `tools` and `tool_choice`. The stage stays TOOL_NONE if no call may be made. */
mw_status read_tools(exchange *x);
/* In place of exchange_add_call, once all other fields have been read. */
mw_status add_first_stage(exchange *x);
/* Whether another stage follows this sample's, which has ended. */
bool has_next_stage(const sample *s);
mw_status add_next_stage(exchange *x);
/* Makes a message's content the arguments of the call. `begins` is for their first part. */
void make_tool_call(const sample *s, json_t *message, bool begins);

#endif
