/* Where the server listens, and whom it lets in. */
#ifndef MW_SERVER_OPTIONS_H
#define MW_SERVER_OPTIONS_H

#include <netdb.h>

#include "api.h"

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
/* NULL past the last. */
const char *key_at(const server_options *options, size_t index);
/* The caller frees it with freeaddrinfo. */
mw_status resolve_host(const server_options *options, struct addrinfo **found, mw_error *error);

#endif
