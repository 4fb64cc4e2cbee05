/* Ghost text and the word menu. Each request is answered now or later. */
#ifndef MW_LSP_COMPLETIONS_H
#define MW_LSP_COMPLETIONS_H

#include "state.h"

void lsp_complete_inline(lsp *l, json_t *id, const json_t *parameters);
void lsp_complete(lsp *l, json_t *id, const json_t *parameters);
void lsp_cancel(lsp *l, const json_t *parameters);
/* The editor's `on_answer`. */
void lsp_send_answer(void *server, const mw_ghost_answer *answer);

#endif
