/* Who may use the server. */
#ifndef MW_ACCESS_H
#define MW_ACCESS_H

#include <microhttpd.h>

#include "exchange.h"

/* Checks Host and Origin, and the key if `needs_key`. */
mw_status check_access(exchange *x, struct MHD_Connection *connection, bool needs_key);
/* What Access-Control-Allow-Origin should say; NULL for nothing. */
const char *allowed_origin(const server *s, struct MHD_Connection *connection);
const char *request_header(struct MHD_Connection *connection, const char *name);

#endif
