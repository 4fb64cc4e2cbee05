/* All that a question can reach. It never calls an engine: when a row is missing it says so and
 * returns MW_RUNNING, and is called again once the row has come. */
#ifndef MW_WORK_H
#define MW_WORK_H

#include "rows/need.h"
#include "sample/sampler.h"
#include "text/documents.h"
#include "text/memo.h"

typedef struct {
    size_t context, max_rows;
    double pass_cost;
    /* The three things that mw_engine.narrow says. */
    bool partial_rows;   /* a row holds only what was asked, as log-probabilities */
    bool draws_tokens;   /* past the cursor it gives tokens, and no rows */
    bool answers_later;  /* it works on queries between passes */
    bool takes_grammars; /* it draws tokens under the settings' `grammar` */
    mw_compiler compile;
    void *compiler;
} mw_engine_traits;

/* A job that works this long without needing a row lets the others have their turn. */
#define MW_TURN_SECONDS 0.01

typedef MW_ARRAY(mw_choice) mw_drawn;

/* A session's recent answers, to draft from. */
typedef struct {
    mw_tokens ids;             /* MW_NO_TOKEN ends each */
    MW_ARRAY(uint64_t) scopes; /* of each id */
} mw_answers;

typedef struct {
    const mw_vocab *vocab;
    const mw_settings *settings;
    const mw_engine_traits *engine;
    mw_memo *memo;
    mw_key empty_path;
    mw_error *error;
    double deadline;                   /* on mw_now's clock; 0 for none */
    bool (*is_cancelled)(void *owner); /* may be NULL */
    void *owner;

    /* Only while a request is set up. */
    mw_documents documents;

    /* Only while a job runs. */
    mw_sampler *sampler;
    mw_row_source rows;
    const size_t *live; /* how many jobs share the passes */
    mw_answers *answers;
    /* Appends at most so many tokens that a smaller model expects; NULL if there is none. */
    bool (*draft)(void *owner, mw_tokens *path, size_t most);
    mw_drawn *drawn; /* answers MW_ASK_TOKEN: the token, and then its alternatives */
} mw_work;

/* It stands for the request's `cache_salt`. No cache gives what one scope has left to another,
 * since cost and timing would tell one client what another has sent. */
static inline uint64_t mw_scope(const mw_work *work) {
    return work->empty_path.secret;
}

/* MW_ERROR_CANCELLED or MW_ERROR_DEADLINE if the work should end. */
mw_status mw_check_interruption(const mw_work *work);

/* Whether the token ends a completion. */
bool mw_is_end(const mw_work *work, mw_token token);

/* From `rows`, unless the work should end. */
mw_status mw_fetch(const mw_work *work, const mw_need *need, mw_model_row **row);
/* Asks for a row that will be needed later. */
mw_status mw_ask_ahead(const mw_work *work, const mw_need *need);
double mw_log_total(const mw_work *work, mw_model_row *row);

/* A source's own copy of a row, which it may change. It keeps the last one that it made. */
typedef struct {
    mw_model_row row;
    mw_key key;
} mw_row_copy;

static inline bool mw_is_copy_of(const mw_row_copy *copy, const mw_need *need) {
    return copy->row.logits.data && mw_same_key(copy->key, need->key);
}

/* Copies `*row`, whose `log_total` is then known, and points it at the copy. */
mw_status mw_copy_row(const mw_work *work, const mw_need *need, mw_row_copy *copy,
                      mw_model_row **row);

/* The tokens that truncation takes out of a path. Their number changes in large steps as the path
 * grows, so that caches survive most keys. */
mw_range mw_truncated_part(const mw_work *work, const mw_token *ids, size_t length);

#endif
