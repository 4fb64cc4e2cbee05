/* The client's settings: those of `inline`, and a few of the language server's own. */
#ifndef MW_LSP_SETTINGS_H
#define MW_LSP_SETTINGS_H

#include "state.h"

/* Wrong ones are shown to the user, and the last good ones stay. Returns whether the project's have
 * changed. */
bool lsp_take_settings(lsp *l, json_t *given, bool is_ours);
/* Gives the editor the flags, with the client's settings over them. Call again when a model comes,
 * since settings may name its tokens. */
void lsp_apply_settings(lsp *l);
double lsp_sleep_seconds(const lsp *l);

#endif
