/* Tool calls, from the form in which clients send them to the one that templates expect. */
#ifndef MW_TOOL_MESSAGES_H
#define MW_TOOL_MESSAGES_H

#include <jansson.h>

/* A copy of the variables, in which a message with calls has a text, and their arguments are
 * objects. NULL if memory is short. */
json_t *mw_with_plain_calls(json_t *variables);

#endif
