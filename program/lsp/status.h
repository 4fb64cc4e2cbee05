/* What the language server says of itself: its counts, and how far it has read the project. */
#ifndef MW_LSP_STATUS_H
#define MW_LSP_STATUS_H

#include "state.h"

/* The result of the command `midword.status`. */
json_t *lsp_status(lsp *l);
/* Says why a file gets no suggestions, or is left out of the project. */
void lsp_describe_document(lsp *l, json_t *id, const json_t *parameters);
/* The editor's `on_indexing`. */
void lsp_show_indexing(void *server, mw_index_progress progress);
/* Call when the project is dropped. */
void lsp_end_indexing(lsp *l);

#endif
