/* Messages, from the forms in which clients send them to the one that templates expect. */
#ifndef MW_MESSAGES_H
#define MW_MESSAGES_H

#include <jansson.h>

#include "base/base.h"

/* Makes the message's content one string, if it is a list of parts or is missing beside calls. */
mw_status mw_join_content(json_t *message, mw_error *error);
/* Checks the `messages` and `tools` among the variables, and fills in what a client may omit. */
mw_status mw_complete_messages(json_t *variables, mw_error *error);

#endif
