/* The HTTP server, as the command sees it. */
#ifndef MW_SERVER_H
#define MW_SERVER_H

#include "api.h"

/* A long prompt is read this many tokens a pass, so that others' tokens keep coming. */
enum {
    SERVER_PASS_TOKENS = 128
};

/* Points into the flags' fields. */
typedef struct {
    const char *host;
    const json_t *api_keys;
    const char *inherited_key; /* from the environment, if there are none of those */
    int64_t port, queue, idle_timeout;
    bool editor;
    mw_project *project; /* that has been read from its folder; or NULL */
    const json_t *origins, *hosts;
    const json_t *fields;
} server_options;

mw_status server_read_options(const json_t *fields, server_options *options, mw_error *error);
/* Serves until SIGTERM or SIGINT. */
mw_status server_run(mw_model *model, const server_options *options, mw_error *error);

#endif
