/* What the language server says of itself: its counts, and how far it has read the project. */
#ifndef MW_LSP_STATUS_H
#define MW_LSP_STATUS_H

#include "state.h"

/* The result of the command `midword.status`. */
json_t *lsp_status(lsp *l);
/* The editor's `on_indexing`. */
void lsp_show_indexing(void *server, mw_index_progress progress);
/* Call when the project is dropped. */
void lsp_end_indexing(lsp *l);

#endif
