/* Decides what a session does next, for the server, the editor and a batch alike. In this order:
 *
 *   1. a pass for all the tasks that someone waits for;
 *   2. putting files that have been read into the project;
 *   3. the answers to the likely next keys, once nothing has come for a moment;
 *   4. a task in the background, likewise.
 *
 * The last two give way as soon as anything else comes. It alone touches the session, from the one
 * thread that calls its turns, and it knows nothing of where tasks come from. */
#ifndef MW_SCHEDULER_H
#define MW_SCHEDULER_H

#include <pthread.h>

#include "scheduler/indexer.h"
#include "session/planning.h"

typedef struct mw_task mw_task;

typedef struct {
    mw_task *task;
    mw_plan *plan;
    size_t number;    /* among its plan's samples */
    size_t index;     /* among its task's */
    bool is_optional; /* its failure is not the task's */
    mw_job *job;      /* NULL if it could not start */
    double first_text, ended;
} mw_task_sample;

/* These run on the scheduler's thread. Any may be NULL. */
typedef struct {
    /* Adds the samples of a task that has none, once its turn has come. */
    mw_status (*begin)(mw_task *task);
    bool (*on_text)(mw_task_sample *sample, const mw_chunk *chunk); /* false ends the sample */
    void (*on_sample_end)(mw_task_sample *sample);
    /* Asked before each pass: true cancels the task. */
    bool (*has_left)(mw_task *task);
    /* The last call. The task is then its owner's again, to read and release on any thread. */
    void (*on_end)(mw_task *task);
} mw_task_callbacks;

typedef enum {
    MW_AWAITED,
    MW_IN_BACKGROUND
} mw_priority;

/* The samples of one request. */
struct mw_task {
    const mw_task_callbacks *callbacks;
    void *user;
    mw_priority priority;
    bool
        in_turn; /* it waits behind earlier such tasks, and claims no share of a pass beside them */
    MW_ARRAY(mw_task_sample) samples;
    double arrived;
    mw_error error; /* the first failure, which cancels the other samples */

    mw_task *next;
    bool cancelled;
};

typedef struct {
    double prompt_tokens, prompt_seconds, predicted_tokens, predicted_seconds;
    double passes, pass_seconds, requests, abandoned;
    double idle_passes, idle_rows, idle_tokens, idle_seconds; /* what idle work has cost */
    double idle_rows_used, idle_helped;                       /* rows, and samples that read any */
    double awake;                                             /* 0 once the scheduler sleeps */
    double processing, deferred; /* samples in the session, and waiting to enter it */
} mw_scheduler_metrics;

/* What the scheduler asks of its owner. Either function may be NULL. */
typedef struct {
    /* Whether something has come that has not yet become a task. Any thread may be the caller. */
    bool (*has_input)(void *user);
    /* The project has taken in the indexer's work. `failure` may be NULL. */
    void (*on_indexed)(void *user, const mw_error *failure);
    void *user;
} mw_scheduler_owner;

typedef struct {
    mw_session *session; /* while it is NULL, tasks wait */
    mw_indexer *indexer; /* may be NULL */
    mw_scheduler_owner owner;
    size_t queue; /* samples that may run or wait */
    mw_task *live;
    uint64_t groups;
    bool has_withdrawn; /* a live task, since the last pass */
    atomic_bool called; /* since this turn began */

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t roused;
    mw_task *waiting;
    double cut_at; /* when to cut open tasks short; INFINITY until it is told to stop */
    mw_scheduler_metrics metrics;
} mw_scheduler;

void mw_scheduler_init(mw_scheduler *s, mw_session *session, size_t queue);

/* ---- On any thread ---- */

/* Adds samples of a plan, which must outlive the task. */
mw_status mw_task_add(mw_task *task, mw_plan *plan, size_t first, size_t count);
void mw_task_release(mw_task *task);
/* After a failure, which is the task's `error`, no callback comes. */
mw_status mw_scheduler_submit(mw_scheduler *s, mw_task *task);
/* Refuses new tasks, and cuts open ones short after these seconds. */
void mw_scheduler_stop(mw_scheduler *s, double grace);
bool mw_scheduler_is_stopping(mw_scheduler *s);
mw_scheduler_metrics mw_scheduler_read_metrics(mw_scheduler *s);

/* The time that is this far ahead, for pthread_cond_timedwait. */
struct timespec mw_time_in(double seconds);

/* ---- On the scheduler's thread ---- */

/* Does the most urgent piece of work: at most one pass, or idle work until something comes. */
void mw_scheduler_turn(mw_scheduler *s);
/* How many seconds its owner should wait for input before the next turn. It is INFINITY if there is
 * no work; the indexer's descriptor then tells when there is. */
double mw_scheduler_patience(mw_scheduler *s);
/* Takes a task back, with no callback. Release it before the next turn. */
void mw_scheduler_withdraw(mw_scheduler *s, mw_task *task);
/* Waits and takes turns, until it has been told to stop and no task is left. */
void mw_scheduler_run(mw_scheduler *s);

#endif
