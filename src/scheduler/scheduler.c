#include "scheduler/scheduler.h"

#include <time.h>

#include "session/admission.h"
#include "session/job.h"

/* Work that can wait starts only after this long without input. It then takes no processor from a
 * reply on its way out, nor from a client that does not pause. */
#define QUIET_SECONDS 0.003

void mw_scheduler_init(mw_scheduler *s, mw_session *session, size_t queue) {
    *s = (mw_scheduler){.session = session,
                        .queue = queue,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .roused = PTHREAD_COND_INITIALIZER,
                        .cut_at = INFINITY};
}

/* ---- Lists of tasks ---- */

static void append(mw_task **list, mw_task *task) {
    while (*list)
        list = &(*list)->next;
    task->next = NULL;
    *list = task;
}

/* False if it is not in the list. */
static bool take_out(mw_task **list, const mw_task *task) {
    while (*list && *list != task)
        list = &(*list)->next;
    if (!*list)
        return false;
    *list = task->next;
    return true;
}

static mw_task *first_with(mw_task *list, mw_priority priority) {
    while (list && list->priority != priority)
        list = list->next;
    return list;
}

/* ---- The clients' side ---- */

mw_status mw_task_add(mw_task *task, mw_plan *plan, size_t first, size_t count) {
    for (size_t number = first; number < first + count; number++) {
        mw_task_sample sample = {
            .task = task, .plan = plan, .number = number, .index = task->samples.count};
        MW_ALLOCATED(MW_PUSH(&task->samples, sample), &task->error);
    }
    return MW_OK;
}

static void free_jobs(mw_task *task) {
    for (size_t i = 0; i < task->samples.count; i++) {
        mw_job_free(task->samples.at[i].job);
        task->samples.at[i].job = NULL;
    }
}

void mw_task_release(mw_task *task) {
    free_jobs(task);
    free(task->samples.at);
}

mw_status mw_scheduler_submit(mw_scheduler *s, mw_task *task) {
    double count = (double)task->samples.count;
    const char *refusal = NULL;
    pthread_mutex_lock(&s->lock);
    if (isfinite(s->cut_at)) {
        refusal = "the server is shutting down";
    } else if (s->metrics.processing + s->metrics.deferred + count > (double)s->queue) {
        refusal = "the queue is full; try again shortly";
    } else {
        append(&s->waiting, task);
        s->metrics.deferred += count;
        atomic_store(&s->called, true);
        pthread_cond_signal(&s->roused);
    }
    pthread_mutex_unlock(&s->lock);
    return refusal ? mw_fail(&task->error, MW_ERROR_CANCELLED, "%s", refusal) : MW_OK;
}

void mw_scheduler_stop(mw_scheduler *s, double grace) {
    pthread_mutex_lock(&s->lock);
    s->cut_at = fmin(s->cut_at, mw_now() + grace);
    atomic_store(&s->called, true);
    pthread_cond_signal(&s->roused);
    pthread_mutex_unlock(&s->lock);
}

static double cut_time(mw_scheduler *s) {
    pthread_mutex_lock(&s->lock);
    double time = s->cut_at;
    pthread_mutex_unlock(&s->lock);
    return time;
}

bool mw_scheduler_is_stopping(mw_scheduler *s) {
    return isfinite(cut_time(s));
}

mw_scheduler_metrics mw_scheduler_read_metrics(mw_scheduler *s) {
    pthread_mutex_lock(&s->lock);
    mw_scheduler_metrics metrics = s->metrics;
    pthread_mutex_unlock(&s->lock);
    return metrics;
}

struct timespec mw_time_in(double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    seconds += (double)now.tv_nsec * 1e-9;
    return (struct timespec){now.tv_sec + (time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
}

static void count(mw_scheduler *s, double *metric, double change) {
    pthread_mutex_lock(&s->lock);
    *metric += change;
    pthread_mutex_unlock(&s->lock);
}

void mw_scheduler_withdraw(mw_scheduler *s, mw_task *task) {
    pthread_mutex_lock(&s->lock);
    if (take_out(&s->waiting, task))
        s->metrics.deferred -= (double)task->samples.count;
    if (take_out(&s->live, task)) {
        s->metrics.processing -= (double)task->samples.count;
        s->has_withdrawn = true;
    }
    pthread_mutex_unlock(&s->lock);
}

/* ---- Starting ---- */

static void cancel(mw_task *task) {
    task->cancelled = true;
    for (size_t i = 0; i < task->samples.count; i++)
        if (task->samples.at[i].job)
            mw_job_cancel(task->samples.at[i].job);
}

static bool on_text(void *user, const mw_chunk *chunk) {
    mw_task_sample *sample = user;
    const mw_task_callbacks *callbacks = sample->task->callbacks;
    if (!sample->first_text)
        sample->first_text = mw_now();
    return !callbacks->on_text || callbacks->on_text(sample, chunk);
}

static mw_status start_jobs(mw_scheduler *s, mw_task *task) {
    if (!task->samples.count && task->callbacks->begin) {
        mw_status status = task->callbacks->begin(task);
        count(s, &s->metrics.processing, (double)task->samples.count);
        MW_TRY(status);
    }
    uint64_t group = task->in_turn ? 0 : ++s->groups;
    for (size_t i = 0; i < task->samples.count; i++) {
        mw_task_sample *sample = &task->samples.at[i];
        mw_request own = {.sample = sample->number, .on_text = on_text, .user = sample};
        mw_error *error = sample->is_optional ? NULL : &task->error;
        mw_status status =
            mw_job_from_plan(s->session, sample->plan, &own, group, &sample->job, error);
        if (status != MW_OK && !sample->is_optional)
            return status;
    }
    return MW_OK;
}

/* False if none of that priority waits. */
static bool start_next(mw_scheduler *s, mw_priority priority) {
    pthread_mutex_lock(&s->lock);
    mw_task *task = first_with(s->waiting, priority);
    if (task) {
        take_out(&s->waiting, task);
        s->metrics.deferred -= (double)task->samples.count;
        s->metrics.processing += (double)task->samples.count;
    }
    pthread_mutex_unlock(&s->lock);
    if (!task)
        return false;
    append(&s->live, task);
    if (start_jobs(s, task) != MW_OK)
        cancel(task);
    return true;
}

/* What it has computed stays in the caches, so it loses little by starting again. */
static void set_background_aside(mw_scheduler *s) {
    mw_task *task = first_with(s->live, MW_IN_BACKGROUND);
    if (!task)
        return;
    mw_scheduler_withdraw(s, task);
    free_jobs(task);
    pthread_mutex_lock(&s->lock);
    append(&s->waiting, task);
    s->metrics.deferred += (double)task->samples.count;
    pthread_mutex_unlock(&s->lock);
}

/* ---- Ending ---- */

static void cancel_the_unwanted(mw_scheduler *s) {
    bool is_cut = mw_now() >= cut_time(s);
    for (mw_task *task = s->live; task; task = task->next) {
        if (task->cancelled)
            continue;
        bool has_left = task->callbacks->has_left && task->callbacks->has_left(task);
        if (has_left)
            count(s, &s->metrics.abandoned, 1);
        if (has_left || is_cut || task->error.status != MW_OK)
            cancel(task);
    }
}

static void count_sample(mw_scheduler *s, const mw_task_sample *sample, const mw_result *result) {
    pthread_mutex_lock(&s->lock);
    s->metrics.prompt_tokens += (double)result->first_byte.tokens;
    s->metrics.prompt_seconds += sample->first_text - sample->task->arrived;
    s->metrics.predicted_tokens += (double)result->step_count;
    s->metrics.predicted_seconds += sample->ended - sample->first_text;
    s->metrics.idle_rows_used = (double)s->session->cache.promoted;
    s->metrics.idle_helped = (double)s->session->idle.helped_jobs;
    pthread_mutex_unlock(&s->lock);
}

static void end_sample(mw_scheduler *s, mw_task_sample *sample, const mw_result *result) {
    mw_task *task = sample->task;
    sample->ended = mw_now();
    if (!sample->first_text)
        sample->first_text = sample->ended;
    /* A completion that we cut short still has its text. */
    bool is_cut_short = task->cancelled && sample->plan->type == mw_question_type_of(MW_COMPLETE);
    bool fails_task = result->error.status != MW_OK && !sample->is_optional && !is_cut_short;
    if (fails_task && task->error.status == MW_OK) {
        task->error = result->error;
        cancel(task);
    }
    if (task->callbacks->on_sample_end)
        task->callbacks->on_sample_end(sample);
    count_sample(s, sample, result);
}

/* Returns whether all the samples have ended. */
static bool end_samples(mw_scheduler *s, mw_task *task) {
    bool have_all_ended = true;
    for (size_t i = 0; i < task->samples.count; i++) {
        mw_task_sample *sample = &task->samples.at[i];
        if (!sample->job || sample->ended)
            continue;
        const mw_result *result = mw_job_result(sample->job);
        if (result->error.status == MW_RUNNING)
            have_all_ended = false;
        else
            end_sample(s, sample, result);
    }
    return have_all_ended;
}

static void hand_back_the_ended(mw_scheduler *s) {
    for (mw_task *task = s->live, *next; task; task = next) {
        next = task->next;
        if (!end_samples(s, task))
            continue;
        take_out(&s->live, task);
        count(s, &s->metrics.processing, -(double)task->samples.count);
        count(s, &s->metrics.requests, 1);
        if (task->callbacks->on_end)
            task->callbacks->on_end(task);
    }
}

/* ---- The kinds of work ---- */

static void run_pass(mw_scheduler *s) {
    cancel_the_unwanted(s);
    /* What the cache can answer goes back before the pass, and not after it. */
    mw_session_admit(s->session);
    hand_back_the_ended(s);
    double began = mw_now();
    mw_session_step(s->session);
    s->has_withdrawn = false;
    if (s->live) {
        count(s, &s->metrics.passes, 1);
        count(s, &s->metrics.pass_seconds, mw_now() - began);
    }
    hand_back_the_ended(s);
}

static void take_in_files(mw_scheduler *s) {
    mw_error error;
    bool has_failed = mw_indexer_take(s->indexer, &error) != MW_OK;
    if (s->owner.on_indexed)
        s->owner.on_indexed(s->owner.user, has_failed ? &error : NULL);
}

static bool has_waiting(mw_scheduler *s, mw_priority priority) {
    pthread_mutex_lock(&s->lock);
    bool has = first_with(s->waiting, priority) != NULL;
    pthread_mutex_unlock(&s->lock);
    return has;
}

/* A busy server always has a task, so the project also changes whenever a new one starts. */
static void answer(mw_scheduler *s) {
    if (s->indexer && has_waiting(s, MW_AWAITED)) {
        mw_indexer_look(s->indexer, NULL, false);
        if (mw_indexer_has_news(s->indexer))
            take_in_files(s);
    }
    set_background_aside(s);
    while (start_next(s, MW_AWAITED)) {
    }
    run_pass(s);
}

/* A request counts from the moment that its set-up begins. */
static bool is_wanted(void *user) {
    mw_scheduler *s = user;
    return atomic_load(&s->called) || atomic_load(&s->session->setting_up) ||
           (s->owner.has_input && s->owner.has_input(s->owner.user));
}

static void work_ahead(mw_scheduler *s) {
    const mw_idle *idle = &s->session->idle;
    double began = mw_now();
    mw_session_idle(s->session, is_wanted, s);
    pthread_mutex_lock(&s->lock);
    s->metrics.idle_passes = (double)idle->passes;
    s->metrics.idle_rows = (double)idle->rows;
    s->metrics.idle_tokens = (double)idle->tokens;
    s->metrics.idle_seconds += mw_now() - began;
    pthread_mutex_unlock(&s->lock);
}

static void work_in_background(mw_scheduler *s) {
    if (!s->live)
        start_next(s, MW_IN_BACKGROUND);
    s->session->idle.is_wanted = is_wanted;
    s->session->idle.user = s;
    run_pass(s);
    s->session->idle.is_wanted = NULL;
}

/* ---- What comes next ---- */

typedef struct {
    void (*run)(mw_scheduler *s); /* NULL if there is nothing to do */
    double patience;
} work;

/* Call with the lock. */
static work most_urgent(const mw_scheduler *s) {
    const work nothing = {NULL, INFINITY};
    if (!s->session)
        return nothing;
    if (first_with(s->live, MW_AWAITED) || first_with(s->waiting, MW_AWAITED))
        return (work){answer, 0};
    if (isfinite(s->cut_at))
        return nothing;
    if (s->indexer && mw_indexer_has_news(s->indexer))
        return (work){take_in_files, 0};
    if (s->live)
        return (work){work_in_background, 0};
    if (s->has_withdrawn) /* an empty pass tells a remote engine to stop */
        return (work){run_pass, 0};
    if (s->session->idle.plan)
        return (work){work_ahead, QUIET_SECONDS};
    if (s->waiting)
        return (work){work_in_background, QUIET_SECONDS};
    return nothing;
}

void mw_scheduler_turn(mw_scheduler *s) {
    pthread_mutex_lock(&s->lock);
    work next = most_urgent(s);
    atomic_store(&s->called, false);
    pthread_mutex_unlock(&s->lock);
    if (next.run)
        next.run(s);
}

double mw_scheduler_patience(mw_scheduler *s) {
    pthread_mutex_lock(&s->lock);
    double seconds = most_urgent(s).patience;
    pthread_mutex_unlock(&s->lock);
    return seconds;
}

/* False once there will be no more work. */
static bool wait_for_turn(mw_scheduler *s) {
    pthread_mutex_lock(&s->lock);
    work next = most_urgent(s);
    while (!next.run && !isfinite(s->cut_at)) {
        s->metrics.awake = false;
        pthread_cond_wait(&s->roused, &s->lock);
        next = most_urgent(s);
    }
    s->metrics.awake = next.run != NULL;
    if (next.run && next.patience > 0) {
        struct timespec soon = mw_time_in(next.patience);
        pthread_cond_timedwait(&s->roused, &s->lock, &soon);
    }
    pthread_mutex_unlock(&s->lock);
    return next.run != NULL;
}

void mw_scheduler_run(mw_scheduler *s) {
    while (wait_for_turn(s))
        mw_scheduler_turn(s);
}
