/* One run of the language server. One thread does all but load the model: it handles whatever
 * messages have come, runs one pass, and looks again. */
#ifndef MW_LSP_STATE_H
#define MW_LSP_STATE_H

#include "scheduler.h"
#include "snippets.h"
#include "wire.h"

typedef enum {
    ASK_INLINE,
    ASK_COMPLETION,
    ASK_AHEAD, /* nobody waits for it; it fills the cache for the request that will come */
    ASK_KINDS
} ask_kind;

typedef struct ask ask;

typedef struct {
    lsp_reader reader;
    lsp_writer writer;
    lsp_files files;
    lsp_snippets snippets;
    const json_t *defaults;
    json_t *settings; /* the client's */
    bool initialized, shows_progress, shut_down, exited;

    mw_model *model;     /* NULL until it is loaded */
    mw_error load_error; /* if it never will be */
    scheduler scheduler;
    ask *asks[ASK_KINDS]; /* the newest of each kind, until it is answered */
} lsp;

#endif
