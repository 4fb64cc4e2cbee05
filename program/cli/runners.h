/* What runs each command, but for `eval`. */
#ifndef MW_CLI_RUNNERS_H
#define MW_CLI_RUNNERS_H

#include "cli.h"

mw_status run_question(cli *c);
mw_status run_sample(cli *c);
mw_status run_serve(cli *c);
mw_status run_lsp(cli *c);
mw_status run_pull(cli *c);
mw_status run_remove(cli *c);

#endif
