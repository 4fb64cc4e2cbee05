/* The server's side of libmicrohttpd. */
#ifndef MW_SERVER_HTTP_H
#define MW_SERVER_HTTP_H

#include <microhttpd.h>

#include "exchange.h"

typedef struct {
    const char *path;
    const protocol *protocol; /* takes POST if it reads a body, and otherwise GET */
    bool keyless;
    const char *type; /* of a built-in file, or without one of the metrics */
    const unsigned char *file;
    size_t file_size;
} route;

/* NULL if there is none. */
const route *find_route(const char *path);

/* Checks Host and Origin, and the key if `needs_key`. */
mw_status guard_request(exchange *x, struct MHD_Connection *connection, bool needs_key);
/* What Access-Control-Allow-Origin should say; NULL for nothing. */
const char *allowed_origin(const server *s, struct MHD_Connection *connection);
const char *request_header(struct MHD_Connection *connection, const char *name);

enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *data, size_t *size,
                           void **state);
void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why);

#endif
