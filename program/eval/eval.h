/* `midword eval`: what the methods, ghost text and next edits are worth on your own files. */
#ifndef MW_EVAL_EVAL_H
#define MW_EVAL_EVAL_H

#include "cli.h"

mw_status run_eval(cli *c);

#endif
