/* Requests to the Hub: the endpoint, the token, retries, and errors in users' terms. */
#ifndef MW_CLIENT_H
#define MW_CLIENT_H

#include "hub/repo.h"
#include "hub/transfer.h"

typedef struct {
    char commit[80], etag[80], linked_etag[80], error_code[40];
    char size[24], linked_size[24];
    char link[2048], rate_limit[160];
} mw_hub_headers;

typedef struct {
    mw_repo *repo;
    mw_path token_origin; /* empty if no token is sent */
    CURL *curl;
    struct curl_slist *request_headers;
    char endpoint[512];
    mw_hub_headers headers;
    long code;
    CURLcode outcome;
} mw_hub_client;

/* The caller closes it either way. */
mw_status mw_hub_connect(mw_repo *repo, mw_hub_client *client);
void mw_hub_disconnect(mw_hub_client *client);
void mw_hub_perform(mw_hub_client *client, const char *url);
/* After a request that may work next time: waits, and returns true. */
bool mw_hub_should_retry(const mw_hub_client *client, int attempt);
/* MW_OK if the last request got an answer under 400. */
mw_status mw_hub_status(const mw_hub_client *client);
bool mw_hub_owns(const mw_hub_client *client, const char *url);

#endif
