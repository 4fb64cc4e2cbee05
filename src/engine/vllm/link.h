/* Many HTTP requests at once, over kept connections, with time-outs and retries. */
#ifndef MW_VLLM_LINK_H
#define MW_VLLM_LINK_H

#include <jansson.h>

#include "hub/files.h"
#include "hub/transfer.h"
#include "midword/midword.h"

typedef struct mw_call mw_call;

typedef struct {
    CURLM *multi;
    struct curl_slist *headers;
    mw_path base;
    double patience;
    mw_call *calls; /* that have not ended, oldest first */
} mw_link;

struct mw_call {
    mw_link *link;
    mw_call *next;
    CURL *curl;
    char *body;
    mw_bytes reply;
    bool streams; /* its reply is read as it comes, so it is never sent again after that begins */
    bool active, ended;
    int attempts;
    double due; /* when to send it; once it is active, when to give up */
    long code;
    mw_error error;
};

/* The caller closes it either way, after freeing its calls. */
mw_status mw_link_open(mw_link *link, const mw_model_options *options, mw_error *error);
void mw_link_close(mw_link *link);
/* Queues a POST, or without a body a GET. Takes the body. NULL if memory is short. */
mw_call *mw_link_call(mw_link *link, const char *route, json_t *body);
/* Moves all calls along, after waiting up to `seconds` for the network. */
void mw_link_pump(mw_link *link, double seconds);
/* Hangs up if the call is still going, which makes vLLM drop its work. */
void mw_call_free(mw_call *call);
/* Waits for the call, and parses its reply. */
mw_status mw_call_result(mw_call *call, json_t **reply, mw_error *error);

#endif
