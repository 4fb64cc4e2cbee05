/* The client's settings: those of `inline`, and a few of the language server's own. */
#ifndef MW_LSP_SETTINGS_H
#define MW_LSP_SETTINGS_H

#include "state.h"

/* Wrong ones are shown to the user, and the last good ones stay. Returns whether the project's have
 * changed. */
bool lsp_take_settings(lsp *l, json_t *given, bool is_ours);
/* The flags, with the client's settings over them. The caller owns it. */
json_t *lsp_fields(const lsp *l);
/* One of those, borrowed; or NULL. */
json_t *lsp_setting(const lsp *l, const char *name);
double lsp_sleep_seconds(const lsp *l);

#endif
