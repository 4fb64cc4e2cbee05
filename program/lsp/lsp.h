/* The language server, as the command sees it. */
#ifndef MW_LSP_H
#define MW_LSP_H

#include "state.h"

/* Speaks on standard input and output until the client leaves. `clean` says whether it asked for
 * a shutdown first. */
mw_status lsp_run(const lsp_options *options, bool *clean, mw_error *error);

#endif
