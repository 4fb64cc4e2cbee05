/* A question to the model, from when it is made until it is answered or dropped. */
#ifndef MW_LSP_ASKS_H
#define MW_LSP_ASKS_H

#include "items.h"
#include "state.h"

enum {
    ASK_PARTS = 2 * MOST_PROPOSALS
};

typedef struct {
    void (*begin)(ask *a);    /* submits its parts, once there is a model */
    void (*answer)(ask *a);   /* after they have all ended */
    json_t *(*nothing)(void); /* the result if it is dropped; NULL if nobody waits */
} ask_type;

/* All that it takes to begin again. */
typedef struct {
    const ask_type *type;
    ask_kind kind;
    json_t *id;
    lsp_file *file;    /* any change to it drops the ask */
    size_t begin, end; /* of the text that is to be replaced; both are the cursor if none is */
    json_t *typed;     /* what stands in for that text, or NULL */
    bool is_invoked;   /* by hand */
    double since;
} ask_question;

struct ask {
    lsp *server;
    ask_question question;
    bool started, dropped, is_short;
    api_call calls[ASK_PARTS];
    scheduler_request requests[ASK_PARTS]; /* apart, so that one does not fail with another */
    size_t running;
    proposals proposals;
};

/* It replaces the last of its kind, and begins at the next asks_start. The JSON is borrowed. */
void asks_add(lsp *l, ask_question question);
/* Starts those that a person waits for. With `in_background`, the first of the others instead. */
bool asks_start(lsp *l, bool in_background);
bool asks_only_in_background(const lsp *l);
/* Answers with nothing those about this file, or with NULL all. */
void asks_drop(lsp *l, const lsp_file *file);
void asks_drop_kind(lsp *l, ask_kind kind);
void asks_cancel(lsp *l, const json_t *id);

/* These are for a type's own functions. The first takes the fields. */
mw_status ask_prepare(ask *a, size_t part, mw_question question, json_t *fields);
mw_status ask_submit(ask *a, size_t part);
/* NULL if it has failed. */
const mw_result *ask_result(const ask *a, size_t part);

#endif
