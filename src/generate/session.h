/* Jobs say which rows they need; the session gathers the needs of all into one pass. */
#ifndef MW_SESSION_H
#define MW_SESSION_H

#include <stdatomic.h>

#include "generate/cache.h"
#include "generate/completion.h"
#include "prefix/questions.h"
#include "prefix/score.h"
#include "prefix/suggest.h"

#define MW_NOT_ASKED SIZE_MAX

typedef struct {
    mw_need need;
    size_t path;  /* where in the job's `wanted_ids` its path starts */
    size_t query; /* its place in the current pass, or MW_NOT_ASKED */
} mw_wanted;

struct mw_job {
    mw_session *session;
    mw_job *newer, *older; /* among the live jobs */
    uint64_t number;
    mw_question question;
    mw_settings settings;
    atomic_bool cancelled;
    double deadline;
    mw_result result;
    mw_error failure;

    mw_inquiry inquiry;
    mw_prompt prompt, stepped;
    mw_search search;
    MW_ARRAY(mw_wanted) wanted; /* empty unless the job waits for a pass */
    mw_tokens wanted_ids;

    mw_completion completion;
    mw_scoring scoring;
    mw_suggesting *suggesting;
    mw_branches branches;
    double *probabilities;
};

typedef struct {
    mw_query query;
    mw_key key;
    mw_job *job; /* the first that asked */
    mw_tokens ids;
    bool once, answered, failed;
    size_t tokens;
    mw_error error;
} mw_pending;

struct mw_pass {
    mw_session *session;
    mw_pending *queries; /* room for the engine's `max_rows` */
    size_t count;
};

struct mw_session {
    const mw_vocab *vocab;
    mw_engine engine;
    mw_sampler *sampler;
    mw_documents documents;
    mw_cache cache;
    mw_key empty_path;
    mw_job *oldest, *newest;
    size_t live;
    uint64_t started;
    mw_pass pass;
};

/* Runs a job until it finishes or wants rows. */
void mw_job_advance(mw_job *job);
void mw_job_fail(mw_job *job, const mw_error *error);
bool mw_job_is_interrupted(const mw_job *job);

/* Fills the session's pass from the jobs that wait. */
void mw_pass_gather(mw_pass *pass);
/* Charges a job for its part of the pass. Returns the failure of a row that it needed, or NULL. */
const mw_error *mw_pass_settle(const mw_pass *pass, mw_job *job);

#endif
