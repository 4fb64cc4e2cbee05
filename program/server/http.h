/* The server's side of libmicrohttpd. */
#ifndef MW_SERVER_HTTP_H
#define MW_SERVER_HTTP_H

#include <microhttpd.h>

void on_connection(void *user, struct MHD_Connection *connection, void **context,
                   enum MHD_ConnectionNotificationCode event);
enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *data, size_t *size,
                           void **state);
void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why);

#endif
