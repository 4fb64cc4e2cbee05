/* All that a question can reach. It never calls an engine: when a row is missing it says so and
 * returns MW_RUNNING, and is called again once the row has come. */
#ifndef MW_WORKSPACE_H
#define MW_WORKSPACE_H

#include "rows/need.h"
#include "sample/sampler.h"
#include "text/documents.h"
#include "text/memo.h"

typedef struct {
    size_t context, max_rows;
    double pass_cost;
    /* The three things that mw_engine.narrow says. */
    bool partial_rows;   /* a row holds only what was asked, as log-probabilities */
    bool draws_tokens;   /* past the cursor it gives tokens, and no rows */
    bool answers_later;  /* it works on queries between passes */
    bool takes_grammars; /* it draws tokens under the settings' `grammar` */
    mw_compiler compile;
    void *compiler;
} mw_engine_traits;

typedef MW_ARRAY(mw_choice) mw_drawn;

typedef struct {
    const mw_vocab *vocab;
    const mw_settings *settings;
    const mw_engine_traits *engine;
    mw_memo *memo;
    mw_key empty_path;
    mw_error *error;
    double deadline;                   /* on mw_now's clock; 0 for none */
    bool (*is_cancelled)(void *owner); /* may be NULL */
    void *owner;

    /* Only while a request is set up. */
    mw_documents *documents;

    /* Only while a job runs. */
    mw_sampler *sampler;
    mw_status (*fetch)(void *owner, const mw_need *need, mw_model_row **row);
    /* If set, it stands between `fetch` and the question, and gives another model's rows. */
    mw_status (*mix)(void *mixture, const mw_need *need, mw_model_row **row);
    void *mixture;
    const size_t *live; /* how many jobs share the passes */
    mw_tokens *answers; /* the session's recent ones, to draft from */
    /* Appends at most so many tokens that a smaller model expects; NULL if there is none. */
    bool (*draft)(void *owner, mw_tokens *path, size_t most);
    mw_drawn *drawn; /* answers MW_ASK_TOKEN: the token, and then its alternatives */
    bool hides_bos;  /* paths start with BOS, but the model sees it only before a first token */
} mw_workspace;

/* MW_ERROR_CANCELLED or MW_ERROR_DEADLINE if the work should end. */
mw_status mw_check_interruption(const mw_workspace *work);

/* Whether the token ends a completion. */
bool mw_is_end(const mw_workspace *work, mw_token token);

/* The row holds until the question returns. */
mw_status mw_fetch(const mw_workspace *work, const mw_need *need, mw_model_row **row);
/* Asks for a row that will be needed later. */
mw_status mw_ask_ahead(const mw_workspace *work, const mw_need *need);
double mw_log_total(const mw_workspace *work, mw_model_row *row);

/* The tokens that truncation takes out of a path. Their number changes in large steps as the path
 * grows, so that caches survive most keys. */
mw_range mw_truncated_part(const mw_workspace *work, const mw_token *ids, size_t length);

#endif
