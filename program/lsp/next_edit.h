/* The next edit, as Copilot's method gives it and as a code action. */
#ifndef MW_LSP_NEXT_EDIT_H
#define MW_LSP_NEXT_EDIT_H

#include "state.h"

/* Answers the request, now or later. `file` is NULL if the editor's text is not ours. */
void lsp_propose_edit(lsp *l, json_t *id, ask_kind kind, lsp_file *file, size_t cursor);
/* The last one that was proposed never comes back. */
void lsp_decline_edit(lsp *l);

#endif
