#include "scheduler.h"

#include <stdio.h>
#include <time.h>

#include "session/admission.h"
#include "session/job.h"

void scheduler_init(scheduler *s, mw_session *session, size_t queue) {
    *s = (scheduler){.session = session,
                     .queue = queue,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .roused = PTHREAD_COND_INITIALIZER,
                     .cut_at = INFINITY};
}

/* ---- The clients' side ---- */

mw_status scheduler_prepare(scheduler *s, api_call *call, mw_asker asker, mw_error *error) {
    mw_request request = api_request(call, 0);
    return mw_plan_new(s->session, &request, asker, &call->plan, error);
}

mw_status scheduler_add(scheduler_request *request, const api_call *call, size_t first,
                        size_t count) {
    for (size_t number = first; number < first + count; number++) {
        scheduler_sample sample = {
            .request = request, .call = call, .number = number, .index = request->samples.count};
        MW_ALLOCATED(MW_PUSH(&request->samples, sample), &request->error);
    }
    return MW_OK;
}

mw_status scheduler_submit(scheduler *s, scheduler_request *request) {
    double count = (double)request->samples.count;
    const char *refusal = NULL;
    pthread_mutex_lock(&s->lock);
    if (isfinite(s->cut_at)) {
        refusal = "the server is shutting down";
    } else if (s->metrics.processing + s->metrics.deferred + count > (double)s->queue) {
        refusal = "the queue is full; try again shortly";
    } else {
        scheduler_request **last = &s->incoming;
        while (*last)
            last = &(*last)->next;
        *last = request;
        s->metrics.deferred += count;
        atomic_store(&s->called, true);
        pthread_cond_signal(&s->roused);
    }
    pthread_mutex_unlock(&s->lock);
    return refusal ? mw_fail(&request->error, MW_ERROR_CANCELLED, "%s", refusal) : MW_OK;
}

void scheduler_request_release(scheduler_request *request) {
    for (size_t i = 0; i < request->samples.count; i++)
        mw_job_free(request->samples.at[i].job);
    free(request->samples.at);
}

void scheduler_stop(scheduler *s, double grace) {
    pthread_mutex_lock(&s->lock);
    s->cut_at = fmin(s->cut_at, mw_now() + grace);
    atomic_store(&s->called, true);
    pthread_cond_signal(&s->roused);
    pthread_mutex_unlock(&s->lock);
}

static double cut_time(scheduler *s) {
    pthread_mutex_lock(&s->lock);
    double time = s->cut_at;
    pthread_mutex_unlock(&s->lock);
    return time;
}

bool scheduler_is_stopping(scheduler *s) {
    return isfinite(cut_time(s));
}

scheduler_metrics scheduler_read_metrics(scheduler *s) {
    pthread_mutex_lock(&s->lock);
    scheduler_metrics metrics = s->metrics;
    pthread_mutex_unlock(&s->lock);
    return metrics;
}

struct timespec scheduler_time_in(double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    seconds += (double)now.tv_nsec * 1e-9;
    return (struct timespec){now.tv_sec + (time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
}

/* ---- Starting ---- */

static void count(scheduler *s, double *metric, double change) {
    pthread_mutex_lock(&s->lock);
    *metric += change;
    pthread_mutex_unlock(&s->lock);
}

static void cancel(scheduler_request *request) {
    request->cancelled = true;
    for (size_t i = 0; i < request->samples.count; i++)
        if (request->samples.at[i].job)
            mw_job_cancel(request->samples.at[i].job);
}

static bool on_text(void *user, const mw_chunk *chunk) {
    scheduler_sample *sample = user;
    const scheduler_callbacks *callbacks = sample->request->callbacks;
    if (!sample->first_text)
        sample->first_text = mw_now();
    return !callbacks->on_text || callbacks->on_text(sample, chunk);
}

static void start(scheduler *s, scheduler_request *request) {
    uint64_t group = request->in_turn ? 0 : ++s->groups;
    for (size_t i = 0; i < request->samples.count && !request->cancelled; i++) {
        scheduler_sample *sample = &request->samples.at[i];
        mw_request own = {.sample = sample->number, .on_text = on_text, .user = sample};
        if (mw_job_from_plan(s->session, sample->call->plan, &own, group, &sample->job,
                             &request->error) != MW_OK)
            cancel(request);
    }
}

static void start_incoming(scheduler *s) {
    pthread_mutex_lock(&s->lock);
    scheduler_request *incoming = s->incoming;
    s->incoming = NULL;
    s->metrics.processing += s->metrics.deferred;
    s->metrics.deferred = 0;
    pthread_mutex_unlock(&s->lock);
    for (scheduler_request *request; (request = incoming);) {
        incoming = request->next;
        request->next = s->live;
        s->live = request;
        start(s, request);
    }
}

/* ---- Ending ---- */

static void cancel_the_unwanted(scheduler *s) {
    bool cut = mw_now() >= cut_time(s);
    for (scheduler_request *request = s->live; request; request = request->next) {
        if (request->cancelled)
            continue;
        bool left = request->callbacks->has_left && request->callbacks->has_left(request);
        if (left)
            count(s, &s->metrics.abandoned, 1);
        if (left || cut || request->error.status != MW_OK)
            cancel(request);
    }
}

static void end_sample(scheduler *s, scheduler_sample *sample, const mw_result *result) {
    scheduler_request *request = sample->request;
    sample->ended = mw_now();
    if (!sample->first_text)
        sample->first_text = sample->ended;
    /* A completion that we cut short still has its text. */
    bool cut_short = request->cancelled && sample->call->question == MW_COMPLETE;
    if (result->error.status != MW_OK && request->error.status == MW_OK && !cut_short) {
        request->error = result->error;
        cancel(request);
    }
    if (request->callbacks->on_sample_end)
        request->callbacks->on_sample_end(sample);
    pthread_mutex_lock(&s->lock);
    s->metrics.prompt_tokens += (double)result->first_byte.tokens;
    s->metrics.prompt_seconds += sample->first_text - request->arrived;
    s->metrics.predicted_tokens += (double)result->step_count;
    s->metrics.predicted_seconds += sample->ended - sample->first_text;
    s->metrics.idle_rows_used = (double)s->session->cache.promoted;
    s->metrics.idle_helped = (double)s->session->idle.helped_jobs;
    pthread_mutex_unlock(&s->lock);
}

/* Returns whether all the samples have ended. */
static bool end_samples(scheduler *s, scheduler_request *request) {
    bool all = true;
    for (size_t i = 0; i < request->samples.count; i++) {
        scheduler_sample *sample = &request->samples.at[i];
        if (!sample->job || sample->ended)
            continue;
        const mw_result *result = mw_job_result(sample->job);
        if (result->error.status == MW_RUNNING)
            all = false;
        else
            end_sample(s, sample, result);
    }
    return all;
}

static void hand_back_the_ended(scheduler *s) {
    for (scheduler_request **link = &s->live, *request; (request = *link);) {
        if (!end_samples(s, request)) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        count(s, &s->metrics.processing, -(double)request->samples.count);
        count(s, &s->metrics.requests, 1);
        if (request->callbacks->on_end)
            request->callbacks->on_end(request);
    }
}

/* ---- The loop ---- */

static void follow_project(scheduler *s) {
    mw_error error;
    if (workspace_take(s->workspace, &error) != MW_OK)
        fprintf(stderr, "midword: %s\n", error.message);
    workspace_look(s->workspace, NULL, false);
}

bool scheduler_step(scheduler *s) {
    if (s->workspace)
        follow_project(s);
    start_incoming(s);
    cancel_the_unwanted(s);
    /* What the cache can answer goes back before the pass, and not after it. */
    mw_session_admit(s->session);
    hand_back_the_ended(s);
    double began = mw_now();
    mw_session_step(s->session);
    if (s->live) {
        count(s, &s->metrics.passes, 1);
        count(s, &s->metrics.pass_seconds, mw_now() - began);
    }
    hand_back_the_ended(s);
    return s->live != NULL;
}

bool scheduler_step_unless(scheduler *s, bool (*is_wanted)(void *unused)) {
    s->session->idle.is_wanted = is_wanted;
    bool is_live = scheduler_step(s);
    s->session->idle.is_wanted = NULL;
    return is_live;
}

bool scheduler_has_idle_work(const scheduler *s) {
    return s->session->idle.plan != NULL;
}

/* A request counts from the moment that its set-up begins. */
static bool is_called(void *user) {
    scheduler *s = user;
    return atomic_load(&s->called) || atomic_load(&s->session->setting_up);
}

/* Call with the lock, which is let go meanwhile. */
static void work_ahead(scheduler *s) {
    const mw_idle *idle = &s->session->idle;
    double began = mw_now();
    atomic_store(&s->called, false);
    pthread_mutex_unlock(&s->lock);
    mw_session_idle(s->session, is_called, s);
    pthread_mutex_lock(&s->lock);
    s->metrics.idle_passes = (double)idle->passes;
    s->metrics.idle_rows = (double)idle->rows;
    s->metrics.idle_tokens = (double)idle->tokens;
    s->metrics.idle_seconds += mw_now() - began;
}

static bool is_quiet(const scheduler *s) {
    return !s->incoming && !isfinite(s->cut_at);
}

/* False once there will be no more work. */
static bool wait_for_work(scheduler *s) {
    pthread_mutex_lock(&s->lock);
    while (is_quiet(s)) {
        struct timespec soon = scheduler_time_in(SCHEDULER_QUIET_MS * 1e-3);
        s->metrics.awake = scheduler_has_idle_work(s);
        if (!scheduler_has_idle_work(s))
            pthread_cond_wait(&s->roused, &s->lock);
        else if (pthread_cond_timedwait(&s->roused, &s->lock, &soon) != 0 && is_quiet(s))
            work_ahead(s);
    }
    bool work = s->incoming != NULL;
    s->metrics.awake = work;
    pthread_mutex_unlock(&s->lock);
    return work;
}

void scheduler_run(scheduler *s) {
    while (wait_for_work(s))
        while (scheduler_step(s)) {
        }
}
