/* `complete --chat` at a terminal: each line is the user's next message. */
#ifndef MW_CLI_CONVERSATION_H
#define MW_CLI_CONVERSATION_H

#include "cli.h"

/* Whether the flags and the terminal ask for one. If so, its messages are among the fields from
 * now on. */
bool conversation_begin(cli *c);
void conversation_ask(void);
void conversation_add_line(cli *c, mw_text line);
/* With NULL, the last line got no answer and is forgotten. */
void conversation_add_reply(cli *c, const mw_reply *reply);

#endif
