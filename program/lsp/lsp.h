/* The language server, as the command sees it. */
#ifndef MW_LSP_H
#define MW_LSP_H

#include "api.h"

typedef struct {
    const char *model;
    mw_model_options model_options;
    const json_t *settings; /* the defaults, which the client's override */
    int client;             /* the process with which it ends, or 0 */
} lsp_options;

/* Speaks on standard input and output until the client leaves. `clean` says whether it asked for
 * a shutdown first. */
mw_status lsp_run(const lsp_options *options, bool *clean, mw_error *error);

#endif
