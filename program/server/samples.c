#include "samples.h"

#include <ctype.h>

/* ---- On the scheduler's thread ---- */

static sample *sample_of(const mw_task_sample *run) {
    exchange *x = run->task->user;
    sample *s = &x->samples[run->index];
    while (s->run != run) /* the replies that have ended are in no task */
        s++;
    return s;
}

/* How much of the text comes before a later line that is indented too little. */
static size_t within_indent(sample *s, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bool blank = text[i] == ' ' || text[i] == '\t';
        if (!blank && s->indent >= 0 && s->indent < s->owner->least_indent)
            return i;
        if (text[i] == '\n')
            s->indent = 0;
        else if (blank && s->indent >= 0)
            s->indent++;
        else
            s->indent = -1;
    }
    return length;
}

static bool on_text(mw_task_sample *run, const mw_chunk *whole) {
    sample *s = sample_of(run);
    exchange *x = s->owner;
    mw_chunk chunk = *whole;
    chunk.length = within_indent(s, chunk.text, chunk.length);
    bool late = x->predict_ms > 0 && (mw_now() - run->first_text) * 1000 > (double)x->predict_ms;
    while (chunk.length && chunk.length < whole->length && x->question == MW_INLINE &&
           isspace((unsigned char)chunk.text[chunk.length - 1]))
        chunk.length--; /* ghost text never ends in blanks */
    if (chunk.length < whole->length)
        s->limit = "indent";
    else if (late && memchr(chunk.text, '\n', chunk.length))
        s->limit = "timeout";
    s->length += chunk.length;
    if (error_of(x)->status != MW_OK)
        return false;
    bool wants_more = !s->reply || mw_reply_take(s->reply, &chunk);
    if (x->streams) {
        x->protocol->stream(s, &chunk);
    } else {
        x->logprob_entries += chunk.step_count * (size_t)(x->logprobs + 1);
        exchange_check_logprobs(x, x->logprob_entries);
    }
    return wants_more && !s->limit;
}

static void on_sample_end(mw_task_sample *run) {
    exchange *x = run->task->user;
    if (x->streams && error_of(x)->status == MW_OK && !x->protocol->is_chat)
        x->protocol->stream(sample_of(run), NULL);
}

/* A client that only shut down its sending side looks the same, and must not be told of success. */
static bool has_left(mw_task *task) {
    exchange *x = task->user;
    bool left = exchange_has_left(x);
    pthread_mutex_lock(&x->lock);
    left |= x->abandoned;
    pthread_mutex_unlock(&x->lock);
    if (left)
        mw_describe(error_of(x), MW_ERROR_ARGUMENT,
                    "the client closed its side of the connection, which cancels a request");
    return left;
}

static void on_end(mw_task *task) {
    exchange *x = task->user;
    pthread_mutex_lock(&x->lock);
    x->running = false;
    pthread_cond_signal(&x->changed);
    pthread_mutex_unlock(&x->lock);
}

static const mw_task_callbacks CALLBACKS = {
    .on_text = on_text, .on_sample_end = on_sample_end, .has_left = has_left, .on_end = on_end};

/* ---- On the connection's thread ---- */

mw_status samples_submit(exchange *x) {
    x->task.callbacks = &CALLBACKS;
    x->task.user = x;
    x->running = true;
    mw_status status = mw_scheduler_submit(&x->server->scheduler, &x->task);
    if (status != MW_OK)
        x->running = false;
    return status;
}

static bool wait_for_news(exchange *x, double seconds) {
    struct timespec until = mw_time_in(seconds);
    pthread_mutex_lock(&x->lock);
    while (x->running && !x->events.count &&
           pthread_cond_timedwait(&x->changed, &x->lock, &until) == 0) {
    }
    bool ended = !x->running;
    pthread_mutex_unlock(&x->lock);
    return ended;
}

/* False unless a chat's replies have further stages, and those have been handed in. */
static bool go_on(exchange *x) {
    if (error_of(x)->status != MW_OK ||
        (x->protocol->is_chat && exchange_advance_replies(x) != MW_OK))
        return false;
    if (x->protocol->is_chat && x->task.samples.count)
        return samples_submit(x) == MW_OK;
    if (x->streams && x->protocol->end_stream)
        x->protocol->end_stream(x);
    return false;
}

bool samples_wait(exchange *x, double seconds) {
    while (wait_for_news(x, seconds))
        if (!go_on(x))
            return true;
    return false;
}

void samples_withdraw(exchange *x) {
    pthread_mutex_lock(&x->lock);
    x->abandoned = true;
    while (x->running)
        pthread_cond_wait(&x->changed, &x->lock);
    pthread_mutex_unlock(&x->lock);
}
