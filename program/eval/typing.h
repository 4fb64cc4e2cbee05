/* `eval --typing`: a simulated typist measures what suggestions are worth. */
#ifndef MW_TYPING_H
#define MW_TYPING_H

#include "cli.h"

mw_status run_typists(cli *c, const mw_bytes *files, size_t count, const mw_settings *settings);

#endif
