/* The generate loop, for every question that writes text. loop.c is the place to start reading. */
#ifndef MW_GENERATOR_H
#define MW_GENERATOR_H

#include "generate/draft.h"
#include "generate/output.h"

/* A place to go back to. */
typedef struct {
    size_t path, steps, text, typed;
    mw_key key;
    double weight;
} mw_checkpoint;

typedef struct {
    /* The caller's, with the first fields of the sequence and of the output. */
    mw_sequence sequence;
    mw_output output;
    uint64_t sample;
    size_t skips;  /* first tokens to take back, so that greedy decoding gives the next best */
    bool one_line; /* nothing after a line's end will be wanted */

    mw_chain echo; /* weighs the prompt's tokens */
    mw_steps prompt_steps;

    /* What has been drawn, and waits for the prompt's weight before it is taken. */
    bool has_cover, has_step;
    mw_step step;
    double weight;       /* the log-probability of the path, given the trunk */
    double cover_weight; /* the part of that which is the cover's */
    double total;       /* the prompt's, or a bound above it that min_confidence has found enough */
    bool cover_is_step; /* it passes the cursor */

    mw_tokens planned; /* the path, and then tokens that spell forced text; or empty */
    mw_chain planned_chain;
    mw_steps planned_steps;
    mw_search forced_search; /* over the end of that text, which the next token may straddle */
    mw_cover_draw forced_draw;

    mw_checkpoint checkpoint;
    size_t rewinds;
    mw_drafter drafter;
    double *noise;
} mw_generator;

/* What edits a row, which every question that writes text honours. */
#define MW_EDIT_SETTINGS                                                                           \
    .logit_bias = 1, .sequence_bias = 1, .suppress_tokens = 1, .repetition_penalty = 1,            \
    .presence_penalty = 1, .frequency_penalty = 1, .penalty_window = 1, .penalize_prompt = 1,      \
    .no_repeat_ngram_size = 1, .hook = 1, .dry_multiplier = 1, .dry_base = 1,                      \
    .dry_allowed_length = 1, .dry_penalty_last_n = 1, .dry_sequence_breakers = 1

mw_status mw_generator_begin(mw_generator *g);
/* MW_RUNNING while it waits for rows, or lets other jobs have their turn. */
mw_status mw_generator_run(mw_generator *g);
/* Releases the rest of the text. One that ran out of time keeps what it has, and gives MW_OK. */
mw_status mw_generator_end(mw_generator *g, mw_status status, mw_result *result);
void mw_generator_release(mw_generator *g);

/* The log-probability of what came before the first step: a cover that ended at the cursor. */
static inline double mw_typed_logprob(const mw_generator *g) {
    return g->cover_is_step ? 0 : g->cover_weight - g->total;
}

#endif
