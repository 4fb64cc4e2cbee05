/* Runs the calls of many clients in shared passes, and tells each what becomes of its own. It
 * alone touches the session, from the one thread that steps it. It knows nothing of where requests
 * come from. */
#ifndef MW_SCHEDULER_H
#define MW_SCHEDULER_H

#include <pthread.h>

#include "api.h"
#include "workspace.h"

typedef struct scheduler_request scheduler_request;

typedef struct {
    scheduler_request *request;
    const api_call *call;
    size_t number; /* among its call's samples */
    size_t index;  /* among its request's */
    mw_job *job;   /* NULL if it could not start */
    double first_text, ended;
} scheduler_sample;

/* These run on the scheduler's thread. Any may be NULL. */
typedef struct {
    bool (*on_text)(scheduler_sample *sample, const mw_chunk *chunk); /* false ends the sample */
    void (*on_sample_end)(scheduler_sample *sample);
    /* Asked before each pass: true cancels the request. */
    bool (*has_left)(scheduler_request *request);
    /* The last call. The request is then its owner's again, to read and release on any thread. */
    void (*on_end)(scheduler_request *request);
} scheduler_callbacks;

struct scheduler_request {
    const scheduler_callbacks *callbacks;
    void *user;
    bool in_turn; /* it waits behind earlier such requests, and does not share the places */
    MW_ARRAY(scheduler_sample) samples;
    double arrived;
    mw_error error; /* the first failure, which cancels the other samples */

    scheduler_request *next;
    bool cancelled;
};

typedef struct {
    double prompt_tokens, prompt_seconds, predicted_tokens, predicted_seconds;
    double passes, pass_seconds, requests, abandoned;
    double idle_passes, idle_rows, idle_tokens, idle_seconds; /* what idle work has cost */
    double idle_rows_used, idle_helped;                       /* rows, and samples that read any */
    double awake;                                             /* 0 once the scheduler sleeps */
    double processing, deferred; /* samples in the session, and waiting to enter it */
} scheduler_metrics;

typedef struct {
    mw_session *session;
    workspace *workspace; /* may be NULL; its work is taken in before each pass */
    size_t queue;         /* samples that may run or wait */
    scheduler_request *live;
    uint64_t groups;
    atomic_bool called; /* since idle work began */

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t roused;
    scheduler_request *incoming;
    double cut_at; /* when to cut open requests short; INFINITY until it is told to stop */
    scheduler_metrics metrics;
} scheduler;

void scheduler_init(scheduler *s, mw_session *session, size_t queue);

/* ---- On any thread ---- */

/* Does a call's slow set-up here, once for all its samples, where it holds up nobody else. */
mw_status scheduler_prepare(scheduler *s, api_call *call, mw_asker asker, mw_error *error);
/* Adds samples of a prepared call, which must outlive the request. */
mw_status scheduler_add(scheduler_request *request, const api_call *call, size_t first,
                        size_t count);
/* After a failure, which is the request's `error`, no callback comes. */
mw_status scheduler_submit(scheduler *s, scheduler_request *request);
void scheduler_request_release(scheduler_request *request);
/* Refuses new requests, and cuts open ones short after these seconds. */
void scheduler_stop(scheduler *s, double grace);
bool scheduler_is_stopping(scheduler *s);
scheduler_metrics scheduler_read_metrics(scheduler *s);

/* The time that is this far ahead, for pthread_cond_timedwait. */
struct timespec scheduler_time_in(double seconds);

/* ---- On the scheduler's thread ---- */

/* Runs at most one pass, and returns whether any request is still live. */
bool scheduler_step(scheduler *s);
/* The same, but the pass is given up as soon as `is_wanted` says so. That may be NULL. */
bool scheduler_step_unless(scheduler *s, bool (*is_wanted)(void *unused));
/* Whether there is idle work. It should wait until nothing has come for SCHEDULER_QUIET_MS, so
 * that it takes no processor from a reply on its way out, nor from a client that does not pause. */
bool scheduler_has_idle_work(const scheduler *s);
enum {
    SCHEDULER_QUIET_MS = 3
};
/* Steps, works ahead and sleeps, until it has been told to stop and no request is left. */
void scheduler_run(scheduler *s);

#endif
