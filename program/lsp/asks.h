/* From a place in a file to the model, and from its answer to the editor. */
#ifndef MW_LSP_ASKS_H
#define MW_LSP_ASKS_H

#include "state.h"

/* Answers the request, now or later. It replaces the last of its kind. */
void ask_for_request(lsp *l, ask_kind kind, json_t *id, const json_t *parameters);
void ask_ahead(lsp *l, const lsp_file *file, size_t cursor);
/* Starts those that waited for the model, or refuses them if it failed to load. */
void asks_resume(lsp *l);
/* Refuses with this code those with this id, or about this file; or with neither, all. */
void asks_drop(lsp *l, const json_t *id, const char *uri, int code);

#endif
