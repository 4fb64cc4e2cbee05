/* One request and its reply. A connection's thread reads the request and writes the reply; in
 * between, the exchange's samples belong to the driver, which alone touches the session. */
#ifndef MW_EXCHANGE_H
#define MW_EXCHANGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "server.h"

/* docs/limits.md lists these for users. */
enum {
    MAX_BODY_BYTES = 4 << 20,
    MAX_CONNECTIONS = 512,
    MAX_PROMPTS = 128,
    MAX_SAMPLES = 128, /* of one prompt */
    MAX_STRINGS = 256, /* stops, and again bans */
    MAX_BIASES = 1 << 14,
    MAX_BUDGET = 1024,
    MAX_TAIL_BYTES = 1024,
    MAX_LOGPROB_ENTRIES = 1 << 20, /* in one reply */
    MAX_UNREAD_BYTES = 32 << 20    /* of a stream */
};

typedef struct exchange exchange;

typedef struct {
    double prompt_tokens, prompt_seconds, predicted_tokens, predicted_seconds;
    double passes, requests, abandoned;
    double processing, deferred; /* samples in the session, and waiting to enter it */
} metrics;

typedef struct {
    mw_model *model;
    const mw_vocab *vocab;
    size_t context;
    server_options options;
    int64_t started;
    int wake[2]; /* a pipe that rouses the driver */
    atomic_bool said_no_fim;
    exchange *live; /* the driver's own */

    pthread_mutex_t lock; /* for what follows, and for the like part of each exchange */
    exchange *incoming;
    size_t open_exchanges;
    bool stopping;
    metrics metrics;
} server;

typedef struct {
    exchange *owner;
    const api_call *call;
    size_t index;
    mw_job *job;
    double first_text, ended;
    size_t length;     /* of the text that the client gets */
    size_t characters; /* sent so far */
    int64_t indent;    /* of a later line that is blank so far; otherwise -1 */
    bool limited;      /* by indent or time */
    bool began;        /* an event of it has been streamed */
} sample;

typedef struct {
    /* Adds the calls to run, if any. */
    mw_status (*read)(exchange *x);
    json_t *(*reply)(exchange *x);
    /* Sends a chunk's event, or with NULL the sample's last. */
    void (*stream)(sample *s, const mw_chunk *chunk);
    void (*end_stream)(exchange *x);
    bool openai; /* which shape errors have */
} protocol;

struct exchange {
    server *server;
    const protocol *protocol;
    int socket;
    json_t *body;
    json_t *fields; /* the body in our own terms */
    MW_ARRAY(api_call) calls;
    MW_ARRAY(sample) samples;
    bool streams, echoes, must_fit, with_usage, without_fim;
    int64_t kept;     /* samples of each prompt that the reply holds */
    int64_t logprobs; /* alternatives that the client asked for; -1 for no log-probabilities */
    int64_t least_indent, predict_ms;
    uint64_t id;
    int64_t created;
    double started;
    exchange *next;
    bool submitted, cancelled;

    pthread_cond_t changed;
    mw_bytes events; /* not yet written */
    bool abandoned, done;
    mw_error error;  /* the connection's to read only once it is done */
    unsigned status; /* of HTTP, if the error alone does not decide it */
};

/* ---- exchange.c ---- */

/* Parses the body and has the protocol read it. */
mw_status exchange_read(exchange *x, mw_bytes body);
/* Takes `value`, and sets it unless the fields have the name. */
void exchange_default(exchange *x, const char *name, json_t *value);
void exchange_set(exchange *x, const char *name, json_t *value);
/* Adds a call from the fields. */
mw_status exchange_add_call(exchange *x, mw_question question);
/* Adds a completion for each prompt in the body. */
mw_status exchange_add_prompts(exchange *x);
/* `neutral` is a JSON object that lists, for each field, the values that ask for nothing. */
mw_status exchange_refuse(exchange *x, const char *neutral);
/* Queues a server-sent event, and takes it. NULL is OpenAI's last. */
void exchange_send(exchange *x, json_t *event);
/* NULL after a failure. */
json_t *exchange_reply(exchange *x);
unsigned exchange_status(const exchange *x);
json_t *exchange_error(const exchange *x);
void exchange_release(exchange *x);

/* Compact and on one line, as llama.vim needs. Takes the value. */
char *json_text(json_t *value);
/* Tokens as text, with control tokens by name. */
json_t *spell_tokens(const mw_vocab *vocab, const mw_token *ids, size_t count);
/* What a step adds to a sample's text, or an end token's name. */
mw_text step_text(const sample *s, const mw_step *step);
/* The list of tokens that llama-server and OpenAI's chat share. */
json_t *step_logprobs(const sample *s, const mw_step *steps, size_t count);
json_t *logprob_number(double logprob);
/* All that the client gets of a finished sample. */
mw_chunk whole_chunk(const sample *s);
/* Our own fields of a finished sample. */
void add_search(json_t *object, const sample *s);

/* ---- driver.c ---- */

mw_status driver_submit(exchange *x);
/* Waits until the exchange is done or has events, or the seconds pass; returns whether it is done.
 */
bool driver_wait(exchange *x, double seconds);
/* Returns once the driver has let go of the exchange. */
void driver_withdraw(exchange *x);
/* Runs passes until `*signals` rises and the open requests have ended. */
void driver_run(server *s, const atomic_int *signals);

/* ---- Protocols ---- */

extern const protocol OPENAI_COMPLETIONS, OPENAI_CHAT, OPENAI_MODELS;
extern const protocol LLAMA_COMPLETION, LLAMA_INFILL;
extern const protocol TOKENIZE, DETOKENIZE, TOKENIZER_INFO, PROPS, HEALTH;
extern const protocol OUR_NEXT, OUR_SUGGEST, OUR_SCORE, OUR_EXPLAIN;

extern const char NO_FIM_NOTE[];
/* llama-server's sampling fields, with its defaults, as ours. */
mw_status llama_read_sampling(exchange *x);
json_t *llama_defaults(void);
/* Prometheus's text format; free it. */
char *metrics_text(server *s);

#endif
