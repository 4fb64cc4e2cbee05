/* One run of the language server: the protocol around src/editor. One thread does all but load the
 * model and read the project. */
#ifndef MW_LSP_STATE_H
#define MW_LSP_STATE_H

#include "api.h"
#include "editor/editor.h"
#include "wire.h"

typedef struct {
    const char *model;
    mw_model_options model_options;
    const json_t *settings; /* the defaults, which the client's override */
    int client;             /* the process with which it ends, or 0 */
} lsp_options;

typedef struct {
    lsp_reader reader;
    lsp_writer writer;
    mw_editor editor;
    bool counts_bytes; /* in positions, and not UTF-16 units */
    bool initialized, is_asleep, shut_down, exited;
    double last_key;
    json_t *open_ids[MW_GHOST_KINDS]; /* of the requests that the editor has yet to answer */

    const json_t *defaults;
    json_t *settings;        /* the client's */
    mw_error settings_error; /* if those name a token that this model lacks */

    mw_model *model;     /* NULL while it loads, or sleeps */
    mw_error load_error; /* of the last try, until a key starts another */

    bool shows_indexing, was_indexed;
    uint64_t shown_percent;
} lsp;

#endif
