/* A question's request for one row. The session turns it into the engine's mw_query. */
#ifndef MW_NEED_H
#define MW_NEED_H

#include "sample/logits.h"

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
    size_t generated, remaining; /* for MW_ASK_TOKEN */
    bool guess;                  /* may ride along in a pass, and never causes one */
    bool once;                   /* not worth keeping */

    /* The session's own, while the need waits. */
    size_t path_start; /* in the job's copy of its paths */
    size_t query;      /* its place in the pass */
} mw_need;

/* Where rows come from: the session's cache, or a source that stands on another and changes its
 * rows. A row that any source gives lasts until the next fetch, and must not be changed. With `row`
 * NULL a fetch only asks ahead. It gives MW_RUNNING while the row is missing. */
typedef struct {
    mw_status (*fetch)(void *self, const mw_need *need, mw_model_row **row);
    void *self;
} mw_row_source;

#endif
