/* The table of commands. */
#ifndef MW_COMMANDS_H
#define MW_COMMANDS_H

#include "cli.h"

/* It ends with an entry that has no name. */
extern const command COMMANDS[];

#endif
