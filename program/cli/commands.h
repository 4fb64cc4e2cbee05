/* The commands, and what runs each. */
#ifndef MW_COMMANDS_H
#define MW_COMMANDS_H

#include "cli.h"

/* It ends with an entry that has no name. */
extern const command COMMANDS[];

mw_status run_question(cli *c);
mw_status run_eval(cli *c);
mw_status run_sample(cli *c);
mw_status run_serve(cli *c);
mw_status run_lsp(cli *c);
mw_status run_pull(cli *c);

/* Answers as people read them. A completion has no view, as its text is printed as it comes. */
void show_inline(const cli *c, const api_call *call, const mw_result *result);
void show_next(const cli *c, const api_call *call, const mw_result *result);
void show_suggestions(const cli *c, const api_call *call, const mw_result *result);
void show_choices(const cli *c, const api_call *call, const mw_result *result);
void show_score(const cli *c, const api_call *call, const mw_result *result);
void show_search(const cli *c, const api_call *call, const mw_result *result);

#endif
