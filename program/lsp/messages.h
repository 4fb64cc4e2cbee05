/* What each of the client's messages does. */
#ifndef MW_LSP_MESSAGES_H
#define MW_LSP_MESSAGES_H

#include "state.h"

/* `has_input` may be NULL. */
void lsp_init(lsp *l, int output, const json_t *defaults, bool (*has_input)(void *unused));
/* Handles every whole message that the reader holds. */
void lsp_handle_messages(lsp *l);
/* Ends all work, and frees all but the model. */
void lsp_release(lsp *l);

#endif
