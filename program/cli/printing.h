/* A completion or a chat's reply as plain text, and the notes that go with any answer. */
#ifndef MW_CLI_PRINTING_H
#define MW_CLI_PRINTING_H

#include "cli.h"

/* How much of a reply has been printed. */
typedef struct {
    size_t thought, content;
} printed_reply;

/* At a terminal, the text that the completion goes on from. */
void print_prompt(const api_call *call);
/* Prints what is new. A thought is no part of the result, so it goes to standard error. */
void print_reply(const mw_reply *reply, printed_reply *printed);
void print_notes(const api_call *call, const mw_result *result);
/* Says so if the reply was cut short. */
void print_cut(const api_call *call, const mw_reply *reply);

#endif
