/* One run of the language server. One thread does all but load the model and read the project: it
 * handles whatever messages have come, runs one pass, and looks again. */
#ifndef MW_LSP_STATE_H
#define MW_LSP_STATE_H

#include "files.h"
#include "proposals.h"
#include "scheduler.h"
#include "usage.h"
#include "wire.h"

/* The last three run only when nothing before them does. */
typedef enum {
    ASK_INLINE,
    ASK_COMPLETION,
    ASK_AHEAD, /* nobody waits for it; it fills the cache for the request that will come */
    ASK_EDIT,
    ASK_ACTION,
    ASK_READ, /* the long window, after a jump */
    ASK_KINDS
} ask_kind;

enum {
    LSP_PLACES = 5 /* whose prompts the engine's cache holds together */
};

typedef struct ask ask;

/* Somewhere that the person has worked. Its snippets lead the prompt, so they never change. */
typedef struct {
    const lsp_file *file;
    size_t cursor;
    json_t *snippets;
} lsp_place;

typedef struct {
    lsp_reader reader;
    lsp_writer writer;
    lsp_files files;
    const json_t *defaults;
    json_t *settings; /* the client's */
    json_t *roots;    /* the workspace's folders, as paths */
    bool initialized, is_asleep, shut_down, exited;
    double last_key;
    lsp_usage usage;

    mw_model *model;     /* NULL while it loads, or sleeps */
    mw_error load_error; /* of the last try, until a key starts another */
    scheduler scheduler;
    ask *asks[ASK_KINDS]; /* the newest of each kind, until it is answered */

    /* These come and go with the model. */
    mw_project *project;
    mw_folders *folders;  /* NULL if git's rules cannot be read */
    workspace *workspace; /* NULL if the project is off */
    bool has_warned, shows_indexing, was_indexed;
    uint64_t shown_percent;
    lsp_place places[LSP_PLACES]; /* the newest first, as are these */
    mw_tokens prompts[LSP_PLACES];

    /* The last next edit. */
    uint64_t edit_question; /* a hash of all that it depends on */
    json_t *edit;           /* NULL if there was none */
    declined_edit edit_key;
} lsp;

#endif
