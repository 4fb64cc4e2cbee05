/* Help, the manual page and shell completions, all from the tables of commands and flags. */
#ifndef MW_HELP_H
#define MW_HELP_H

#include "cli.h"

/* With NULL, the list of commands. */
void print_help(const command *chosen);
void print_manual(void);
/* False for an unknown shell. */
bool print_completions(const char *shell);

#endif
