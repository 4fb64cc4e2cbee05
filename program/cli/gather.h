/* Puts a lone request's arguments and files among the command's fields. */
#ifndef MW_CLI_GATHER_H
#define MW_CLI_GATHER_H

#include "cli.h"

void gather_choices(cli *c);
/* The suffix and the snippets. */
mw_status gather_surroundings(cli *c);
mw_status gather_prompt(cli *c);

#endif
