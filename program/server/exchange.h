/* One request and its reply. A connection's thread reads the request, sets it up and writes the
 * reply; in between, its samples belong to the scheduler. */
#ifndef MW_EXCHANGE_H
#define MW_EXCHANGE_H

#include "api.h"
#include "caps.h"
#include "state.h"

typedef struct exchange exchange;

/* How far into a text its bytes have been counted as characters. */
typedef struct {
    size_t bytes, characters;
} text_cursor;

/* How much of a chat's reply has been streamed. */
typedef struct {
    size_t thought, content, steps;
    size_t calls, arguments; /* the calls that have been begun, and the bytes of the last */
} streamed_reply;

typedef struct {
    exchange *owner;
    const api_call *call;
    size_t number;             /* among its call's */
    const mw_task_sample *run; /* NULL once a chat's reply has ended */
    mw_reply *reply;           /* only in a chat, where it is written by one run after another */
    streamed_reply streamed;
    size_t length;      /* of the text that the client gets */
    text_cursor offset; /* for OpenAI's text_offset */
    int64_t indent;     /* of a later line that is blank so far; otherwise -1 */
    const char *limit;  /* the finish_cause, if a limit of the protocol's ended it */
    bool began;         /* an event of it has been streamed */
} sample;

typedef struct {
    /* May change the question, before the server's defaults for it are added; may be NULL. */
    mw_status (*choose)(exchange *x);
    /* Puts the fields in our own terms, and adds the calls to run, if any. */
    mw_status (*read)(exchange *x);
    json_t *(*reply)(exchange *x);
    /* Sends a chunk's event, or with NULL the sample's last. */
    void (*stream)(sample *s, const mw_chunk *chunk);
    void (*end_stream)(exchange *x);
    bool openai; /* which shape errors have */
    bool is_chat;
} protocol;

struct exchange {
    server *server;
    const protocol *protocol;
    mw_question question;
    int socket;
    size_t key;     /* which of the server's the client has, from 1; or 0 */
    json_t *fields; /* the request's values, which the protocol rewrites in place */
    json_t *notes;  /* for every answer */
    MW_ARRAY(api_call) calls;
    mw_task task; /* its error is the exchange's, to be read only when not running */
    sample *samples;
    size_t sample_count;
    unsigned status; /* of HTTP, if the error alone does not decide it */

    /* What the reply should be like. */
    bool streams, echoes, must_fit, with_usage, without_fim, truncated;
    int64_t kept;                      /* samples of each prompt that it holds */
    int64_t logprobs, prompt_logprobs; /* alternatives; -1 for no log-probabilities */
    int64_t least_indent, predict_ms;
    size_t logprob_entries;
    uint64_t id;
    int64_t created;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    mw_bytes events; /* not yet written */
    bool running, abandoned;
};

static inline mw_error *error_of(exchange *x) {
    return &x->task.error;
}

static inline const mw_result *result_of(const sample *s) {
    return s->reply ? &s->reply->result : mw_job_result(s->run->job);
}

void exchange_init(exchange *x, server *s, int socket);
void exchange_release(exchange *x);

/* Parses the body and has the protocol read it. */
mw_status exchange_read(exchange *x, mw_bytes body);
/* These take the value. The second sets it only if the request has no such field. */
void exchange_set(exchange *x, const char *name, json_t *value);
void exchange_default(exchange *x, const char *name, json_t *value);
/* Reads the fields into a call. The second adds one to those that will run, and sets it up. */
mw_status exchange_read_call(exchange *x, api_call *call);
mw_status exchange_add_call(exchange *x);
/* Adds one for each of the request's prompts. */
mw_status exchange_add_prompts(exchange *x);
/* Once the task has ended: makes it the next stages of a chat's replies, which may be none. */
mw_status exchange_advance_replies(exchange *x);
/* Whether the client has closed its side. Only while the connection's thread is not reading. */
bool exchange_has_left(exchange *x);
/* Fails once the reply would hold too many. */
mw_status exchange_check_logprobs(exchange *x, size_t entries);

#endif
