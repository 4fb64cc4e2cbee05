/* What the parts of the vLLM engine share. */
#ifndef MW_VLLM_PARTS_H
#define MW_VLLM_PARTS_H

#include "engine/vllm/link.h"
#include "settings/settings.h"
#include "text/vocab.h"

#define MW_VLLM_LEAST "midword needs vLLM 0.32.0 or later"

/* vLLM's own limits on one request. */
enum {
    MW_VLLM_NAMED = 128,
    MW_VLLM_BIASES = 1024
};

typedef struct mw_vllm mw_vllm;
typedef struct mw_vllm_task mw_vllm_task;

struct mw_vllm {
    mw_link link;
    json_t *models;
    const json_t *model;
    const char *name; /* of that */
    const mw_vocab *vocab;
    /* What the probe found. */
    bool names;     /* it gives the log-probabilities of named ids */
    bool regex;     /* a regex renormalizes them */
    bool rows;      /* it gives whole rows */
    bool processed; /* its log-probabilities come after bias and temperature */
    bool biases;    /* it takes logit_bias and min_p, which speculative decoding rules out */
    mw_vllm_task *tasks;
    float *row, *reply_row;
};

/* ---- wire.c ---- */

json_t *mw_vllm_ids(const mw_token *ids, size_t count);
/* A request for one token after the path, with every sampler setting neutral. */
json_t *mw_vllm_request(const mw_vllm *vllm, const mw_token *path, size_t length);
json_t *mw_vllm_query_request(const mw_vllm *vllm, const mw_query *query);
void mw_vllm_add_bias(json_t *request, mw_token id, double bias);
/* Allows only tokens that agree with the prefix, which must be ASCII. */
void mw_vllm_add_regex(json_t *request, const char *prefix, size_t length);
mw_call *mw_vllm_send(mw_vllm *vllm, json_t *request);
/* One entry of top_logprobs; the token is MW_NO_TOKEN if the key names none of ours. */
mw_choice mw_vllm_choice(const mw_vllm *vllm, const char *key, const json_t *value);
/* Waits for a one-token call, and writes the values that it has into the row. */
mw_status mw_vllm_read(const mw_vllm *vllm, mw_call *call, float *row, mw_token *drawn,
                       mw_error *error);
void mw_vllm_fill(const mw_vllm *vllm, float *row, float value);

/* ---- probe.c ---- */

mw_status mw_vllm_probe(mw_vllm *vllm, mw_error *error);

/* ---- row.c ---- */

/* Tokens that are weighed together: by how a regex for them changes one member's probability. */
typedef struct {
    mw_call *call;
    mw_token anchor;
    bool masked;                /* by a regex; the whole vocabulary needs none */
    size_t others, other_count; /* in `others`: what the regex admits besides */
} mw_vllm_set;

typedef struct {
    MW_ARRAY(mw_call *) plain;
    MW_ARRAY(mw_vllm_set) sets;
    mw_tokens named, others;
    bool whole;
} mw_vllm_row;

mw_status mw_vllm_row_ask(mw_vllm *vllm, const mw_query *query, mw_vllm_row *row, mw_error *error);
/* Whether all calls have ended, or one has failed. */
bool mw_vllm_row_ready(const mw_vllm_row *row);
/* Fills the engine's row; MW_RUNNING if it had to ask again. */
mw_status mw_vllm_row_answer(mw_vllm *vllm, const mw_query *query, mw_vllm_row *row,
                             mw_error *error);
void mw_vllm_row_release(mw_vllm_row *row);

/* ---- stream.c ---- */

typedef struct {
    mw_call *call;
    size_t parsed; /* bytes of the reply */
    json_t *event;
    size_t taken; /* tokens of the event */
    json_t *penalized;
    int restarts; /* since the last token */
} mw_vllm_stream;

mw_status mw_vllm_accepts(void *vllm, mw_question question, const mw_settings *settings,
                          mw_error *error);
/* Answers the query if the next token has come; otherwise MW_RUNNING. */
mw_status mw_vllm_stream_answer(mw_vllm *vllm, mw_pass *pass, size_t index, mw_vllm_stream *stream,
                                mw_error *error);
void mw_vllm_stream_release(mw_vllm_stream *stream);

#endif
