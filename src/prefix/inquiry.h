/* What a question about q works with. It never calls an engine: when a row is missing it says so
 * and returns MW_RUNNING, and is called again once the row has come. */
#ifndef MW_INQUIRY_H
#define MW_INQUIRY_H

#include "sample/sampler.h"
#include "text/documents.h"

/* Names a token path. `plain` keys randomness; `secret` starts from a random value, so that
 * nobody can craft two paths with one name. */
typedef struct {
    uint64_t plain, secret;
} mw_key;

static inline mw_key mw_key_after(mw_key key, const mw_token *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        key = (mw_key){mw_mix(key.plain, (uint64_t)ids[i]), mw_mix(key.secret, (uint64_t)ids[i])};
    return key;
}

static inline bool mw_same_key(mw_key a, mw_key b) {
    return a.plain == b.plain && a.secret == b.secret;
}

/* A row without +inf. */
typedef struct {
    mw_logits logits;
    double top;
    double log_total; /* NAN until someone needs it */
} mw_model_row;

typedef struct {
    const mw_token *path;
    size_t length;
    mw_key key;
    mw_ask ask;
    const char *rest; /* of the tail, which names a node's ids and range; NULL away from nodes */
    size_t rest_length;
    const mw_token *id; /* away from nodes: the one token that matters, or NULL */
    size_t top;
    uint64_t seed;
    bool guess; /* may ride along in a pass, and never causes one */
    bool once;  /* not worth keeping */
} mw_need;

typedef struct {
    const mw_vocab *vocab;
    const mw_settings *settings;
    const mw_engine *engine;
    mw_sampler *sampler;
    mw_documents *documents;
    mw_key empty_path;
    mw_error *error;
    /* The row holds until the question returns. With `row` NULL this only asks ahead. */
    mw_status (*fetch)(void *job, const mw_need *need, mw_model_row **row);
    void *job;
} mw_inquiry;

static inline double mw_log_total(const mw_inquiry *inquiry, mw_model_row *row) {
    if (isnan(row->log_total))
        row->log_total = mw_logits_log_total(&inquiry->sampler->kernels, row->logits, row->top);
    return row->log_total;
}

/* Asks for a row that will be needed later. */
static inline mw_status mw_ask_ahead(const mw_inquiry *inquiry, const mw_need *need) {
    mw_status status = inquiry->fetch(inquiry->job, need, NULL);
    return status == MW_RUNNING ? MW_OK : status;
}

#endif
