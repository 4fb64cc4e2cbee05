/* The one thread that runs the session, batching every live request into shared passes. */
#include "exchange.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* After a signal, open requests have this long to finish by themselves. */
enum {
    GRACE_SECONDS = 3
};

/* ---- The connections' side ---- */

static void rouse(const server *s) {
    /* A full pipe will rouse the driver too. */
    (void)!write(s->wake[1], "", 1);
}

mw_status driver_submit(exchange *x) {
    server *s = x->server;
    double count = (double)x->samples.count;
    pthread_mutex_lock(&s->lock);
    bool stopping = s->stopping;
    x->submitted = !stopping &&
                   s->metrics.processing + s->metrics.deferred + count <= (double)s->options.queue;
    if (x->submitted) {
        exchange **last = &s->incoming;
        while (*last)
            last = &(*last)->next;
        *last = x;
        x->started = mw_now();
        s->metrics.deferred += count;
    }
    pthread_mutex_unlock(&s->lock);
    if (!x->submitted)
        return mw_fail(&x->error, MW_ERROR_CANCELLED, "%s",
                       stopping ? "the server is shutting down"
                                : "the queue is full; try again shortly");
    rouse(s);
    return MW_OK;
}

bool driver_wait(exchange *x, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    seconds += (double)until.tv_nsec * 1e-9;
    until = (struct timespec){until.tv_sec + (time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    pthread_mutex_lock(&x->server->lock);
    while (!x->done && !x->events.count &&
           pthread_cond_timedwait(&x->changed, &x->server->lock, &until) == 0) {
    }
    bool done = x->done;
    pthread_mutex_unlock(&x->server->lock);
    return done;
}

void driver_withdraw(exchange *x) {
    pthread_mutex_lock(&x->server->lock);
    x->abandoned = true;
    while (x->submitted && !x->done)
        pthread_cond_wait(&x->changed, &x->server->lock);
    pthread_mutex_unlock(&x->server->lock);
}

/* ---- Text as it comes ---- */

/* How much of the text comes before a later line that is indented too little. */
static size_t within_indent(sample *s, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bool blank = text[i] == ' ' || text[i] == '\t';
        if (!blank && s->indent >= 0 && s->indent < s->owner->least_indent)
            return i;
        s->indent = text[i] == '\n' ? 0 : blank && s->indent >= 0 ? s->indent + 1 : -1;
    }
    return length;
}

static bool on_text(void *user, const mw_chunk *whole) {
    sample *s = user;
    exchange *x = s->owner;
    double now = mw_now();
    if (!s->first_text)
        s->first_text = now;
    mw_chunk chunk = *whole;
    chunk.length = within_indent(s, chunk.text, chunk.length);
    bool late = x->predict_ms > 0 && (now - s->first_text) * 1000 > (double)x->predict_ms;
    s->limited = chunk.length < whole->length || (late && memchr(chunk.text, '\n', chunk.length));
    s->length += chunk.length;
    if (x->streams && x->error.status == MW_OK)
        x->protocol->stream(s, &chunk);
    return !s->limited;
}

/* ---- The driver's side ---- */

static void cancel(exchange *x) {
    x->cancelled = true;
    for (size_t i = 0; i < x->samples.count; i++)
        if (x->samples.at[i].job)
            mw_job_cancel(x->samples.at[i].job);
}

static mw_status start_sample(sample *s, size_t number) {
    exchange *x = s->owner;
    mw_request request = api_request(s->call, number);
    request.on_text = on_text;
    request.user = s;
    MW_TRY(mw_job_start(mw_model_session(x->server->model), &request, &s->job, &x->error));
    size_t prompt = mw_job_result(s->job)->prompt_length;
    double wanted = mw_settings_get(s->call->settings, "max_tokens");
    if (x->must_fit && !mw_settings_get(s->call->settings, "truncate") &&
        (double)prompt + wanted > (double)x->server->context)
        return mw_fail(
            &x->error, MW_ERROR_CONTEXT,
            "max_tokens of %.0f and a prompt of %zu tokens do not fit the context of %zu", wanted,
            prompt, x->server->context);
    return MW_OK;
}

static void start_incoming(server *s, bool stopping) {
    pthread_mutex_lock(&s->lock);
    exchange *incoming = s->incoming;
    s->incoming = NULL;
    s->stopping = stopping;
    s->metrics.processing += s->metrics.deferred;
    s->metrics.deferred = 0;
    pthread_mutex_unlock(&s->lock);
    for (exchange *x; (x = incoming);) {
        incoming = x->next;
        x->next = s->live;
        s->live = x;
        for (size_t i = 0; i < x->samples.count && !x->cancelled; i++)
            if (start_sample(&x->samples.at[i], i % x->samples.at[i].call->samples) != MW_OK)
                cancel(x);
    }
}

/* The socket stays open until the exchange is withdrawn, and its thread is not reading it. */
static bool has_left(exchange *x) {
    char byte;
    ssize_t got = recv(x->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    bool closed = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    pthread_mutex_lock(&x->server->lock);
    bool left = x->abandoned |= closed;
    x->server->metrics.abandoned += left;
    pthread_mutex_unlock(&x->server->lock);
    return left;
}

static void end_sample(sample *s, const mw_result *result) {
    exchange *x = s->owner;
    s->ended = mw_now();
    if (!s->first_text)
        s->first_text = s->ended;
    /* A completion that we cut short still has its text. */
    bool cut_short = x->cancelled && s->call->question == MW_COMPLETE;
    if (result->error.status != MW_OK && x->error.status == MW_OK && !cut_short) {
        x->error = result->error;
        cancel(x);
    }
    if (x->streams && x->error.status == MW_OK)
        x->protocol->stream(s, NULL);
    metrics *m = &x->server->metrics;
    pthread_mutex_lock(&x->server->lock);
    m->prompt_tokens += (double)result->first_byte.tokens;
    m->prompt_seconds += s->first_text - x->started;
    m->predicted_tokens += (double)result->step_count;
    m->predicted_seconds += s->ended - s->first_text;
    pthread_mutex_unlock(&x->server->lock);
}

/* Returns whether all the samples have ended. */
static bool end_samples(exchange *x) {
    bool all = true;
    for (size_t i = 0; i < x->samples.count; i++) {
        sample *s = &x->samples.at[i];
        if (!s->job || s->ended)
            continue;
        const mw_result *result = mw_job_result(s->job);
        if (result->error.status == MW_RUNNING)
            all = false;
        else
            end_sample(s, result);
    }
    return all;
}

static void hand_back(exchange *x) {
    server *s = x->server;
    if (x->streams && x->error.status == MW_OK && x->protocol->end_stream)
        x->protocol->end_stream(x);
    pthread_mutex_lock(&s->lock);
    s->metrics.processing -= (double)x->samples.count;
    s->metrics.requests++;
    x->done = true;
    pthread_cond_signal(&x->changed);
    pthread_mutex_unlock(&s->lock);
}

static void run_pass(server *s, bool cut_short) {
    for (exchange *x = s->live; x; x = x->next)
        if (!x->cancelled && (cut_short || has_left(x)))
            cancel(x);
    mw_session_step(mw_model_session(s->model));
    pthread_mutex_lock(&s->lock);
    s->metrics.passes++;
    pthread_mutex_unlock(&s->lock);
    for (exchange **link = &s->live, *x; (x = *link);) {
        if (end_samples(x)) {
            *link = x->next;
            hand_back(x);
        } else {
            link = &x->next;
        }
    }
}

static void sleep_until_roused(const server *s) {
    char bytes[256];
    poll(&(struct pollfd){s->wake[0], POLLIN, 0}, 1, -1);
    (void)!read(s->wake[0], bytes, sizeof bytes);
}

void driver_run(server *s, const atomic_int *signals) {
    for (double deadline = INFINITY;;) {
        int count = atomic_load(signals);
        if (count)
            deadline = fmin(deadline, count > 1 ? 0 : mw_now() + GRACE_SECONDS);
        start_incoming(s, count > 0);
        if (s->live)
            run_pass(s, mw_now() > deadline);
        else if (count)
            return;
        else
            sleep_until_roused(s);
    }
}
