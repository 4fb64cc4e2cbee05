/* The server's side of libmicrohttpd. */
#ifndef MW_SERVER_HTTP_H
#define MW_SERVER_HTTP_H

#include <microhttpd.h>

#include "protocols.h"

typedef struct {
    const char *path;         /* one that ends in {id} takes any rest */
    const protocol *protocol; /* takes POST if it reads a body, and otherwise GET */
    mw_question question;
    bool keyless;
    /* Without a protocol: a built-in file, or a page that is written when asked for. */
    const char *type;
    const unsigned char *file;
    size_t file_size;
    char *(*page)(server *s);
} route;

/* NULL if there is none. */
const route *find_route(const char *path);

/* NULL past the last. */
const char *key_at(const server_options *options, size_t index);
/* Checks Host and Origin, and the key if `needs_key`. */
mw_status check_access(exchange *x, struct MHD_Connection *connection, bool needs_key);
/* What Access-Control-Allow-Origin should say; NULL for nothing. */
const char *allowed_origin(const server *s, struct MHD_Connection *connection);
const char *request_header(struct MHD_Connection *connection, const char *name);

void on_connection(void *user, struct MHD_Connection *connection, void **context,
                   enum MHD_ConnectionNotificationCode event);
enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *data, size_t *size,
                           void **state);
void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why);

#endif
