/* The next edit, as Copilot's method gives it and as a code action. */
#ifndef MW_LSP_EDITS_H
#define MW_LSP_EDITS_H

#include "state.h"

void lsp_propose_edit(lsp *l, json_t *id, const json_t *parameters);
void lsp_list_actions(lsp *l, json_t *id, const json_t *parameters);

#endif
