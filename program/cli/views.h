/* Answers as people read them. A completion has no view, as its text is printed as it comes. */
#ifndef MW_CLI_VIEWS_H
#define MW_CLI_VIEWS_H

#include "cli.h"

void show_inline(const cli *c, const api_call *call, const mw_result *result);
void show_next(const cli *c, const api_call *call, const mw_result *result);
void show_suggestions(const cli *c, const api_call *call, const mw_result *result);
void show_choices(const cli *c, const api_call *call, const mw_result *result);
void show_score(const cli *c, const api_call *call, const mw_result *result);
void show_search(const cli *c, const api_call *call, const mw_result *result);

#endif
