/* What a session, its jobs and its pass hold. */
#ifndef MW_SESSION_STATE_H
#define MW_SESSION_STATE_H

#include "base/pass_hints.h"
#include "project/mixture.h"
#include "rows/cache.h"
#include "session/plan.h"

/* The `query` of a need that found no room in the pass. */
#define MW_NOT_ASKED SIZE_MAX

enum {
    MW_USUAL_CACHE_BYTES = 256 << 20
};

struct mw_job {
    mw_session *session;
    mw_job *newer, *older; /* among the live jobs */
    uint64_t number, group;
    mw_plan *plan;
    void *state; /* the question's */
    mw_work work;
    mw_mixture *mixture;
    atomic_bool cancelled;
    mw_result result;
    mw_error failure;

    bool has_run, helped; /* by idle work */
    /* Empty unless the job has been admitted to the pass. It cannot go on without the first. */
    MW_ARRAY(mw_need) needs;
    mw_tokens paths; /* of the needs */
    mw_drawn drawn;
};

/* A query, and what has become of it. */
typedef struct {
    mw_query query;
    mw_key key;
    mw_job *job; /* the first that asked */
    mw_tokens ids;
    bool once, answered, failed;
    size_t tokens;
    mw_error error;
} mw_pass_entry;

struct mw_pass {
    mw_session *session;
    mw_pass_entry *queries; /* room for the engine's `max_rows` */
    size_t count;
};

/* A live job, and what decides its turn. */
typedef struct {
    mw_job *job;
    size_t rank; /* how many jobs of its group are before it */
    bool quick;
} mw_turn;

/* The time between keys. */
typedef struct {
    mw_plan *plan; /* of the request that is still to be followed up, or NULL */
    bool is_running;
    bool (*is_wanted)(void *user); /* meanwhile */
    void *user;
    size_t passes, rows, tokens, helped_jobs; /* in all */
} mw_idle;

struct mw_session {
    const mw_vocab *vocab;
    mw_engine engine;
    mw_engine_traits traits;
    mw_sampler *sampler;
    mw_document_cache documents;
    mw_memo memo;
    mw_cache cache;
    mw_answers answers;
    mw_idle idle;
    mw_session *drafter; /* a smaller model's, or NULL */
    bool drafter_shares_tokens;
    bool (*draft)(void *job, mw_tokens *path, size_t most); /* with that model */
    /* How many of a path's first tokens the engine holds; NULL if it cannot tell. */
    size_t (*count_held)(void *engine, uint64_t scope, const mw_token *ids, size_t count);
    mw_key empty_path;
    mw_job *oldest, *newest;
    size_t live;
    uint64_t started;
    MW_ARRAY(mw_turn) turns; /* has room for every live job */
    size_t admitted;         /* the first of `turns`, which take part in the pass */
    mw_pass pass;
    atomic_size_t setting_up; /* plans that are being made, on any thread */
    _Atomic double setting_up_since;
};

/* The part of their work that set-up and jobs have in common. */
static inline mw_work mw_session_work(mw_session *session, const mw_plan *plan, mw_error *error) {
    return (mw_work){.vocab = plan->vocab,
                     .settings = &plan->settings,
                     .engine = &plan->engine,
                     .memo = &session->memo,
                     .empty_path = plan->empty_path,
                     .error = error,
                     .deadline = plan->deadline};
}

/* Rows that nobody has asked for yet must not push out those that are in use. */
static inline mw_row_tier mw_session_tier(const mw_session *session) {
    return session->idle.is_running ? MW_ROW_ON_PROBATION : MW_ROW_KEPT;
}

#endif
