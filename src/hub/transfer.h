/* What every HTTP request of ours has in common. */
#ifndef MW_TRANSFER_H
#define MW_TRANSFER_H

#include <curl/curl.h>

#include "base/base.h"

/* Call it before any other function of libcurl. */
void mw_http_set_up(void);
/* NULL if memory is short. A transfer that is silent for `patience` seconds fails. */
CURL *mw_http_new(double patience);
/* Adds "Authorization: Bearer". libcurl drops it when a redirect leaves the host. */
mw_status mw_http_add_bearer(struct curl_slist **headers, const char *token, mw_error *error);
/* A libcurl write function that appends to an mw_bytes, up to 64 MiB. */
size_t mw_http_collect(char *data, size_t size, size_t count, void *bytes);
/* Why a transfer failed. */
const char *mw_http_cause(CURLcode outcome);
bool mw_http_is_busy(long code);
/* The server's Retry-After if it gave one, and otherwise a pause that doubles with each attempt. */
double mw_http_pause(CURL *curl, int attempt);

#endif
