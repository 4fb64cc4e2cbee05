/* The HTTP server, as the command sees it. */
#ifndef MW_SERVER_H
#define MW_SERVER_H

#include "options.h"

/* A long prompt is read this many tokens a pass, so that others' tokens keep coming. */
enum {
    SERVER_PASS_TOKENS = 128
};

/* Serves until SIGTERM or SIGINT. */
mw_status server_run(mw_model *model, const server_options *options, mw_error *error);

#endif
