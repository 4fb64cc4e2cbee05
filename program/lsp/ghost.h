/* Ghost text and the word menu. Each of these answers its request, now or later. */
#ifndef MW_LSP_GHOST_H
#define MW_LSP_GHOST_H

#include "state.h"

/* `file` is NULL if it is not open, or is lost. */
void lsp_complete_inline(lsp *l, json_t *id, lsp_file *file, size_t cursor, const json_t *context);
void lsp_complete(lsp *l, json_t *id, lsp_file *file, size_t cursor);
/* Fills the cache for the request that will come. */
void lsp_work_ahead(lsp *l, lsp_file *file, size_t cursor);

#endif
