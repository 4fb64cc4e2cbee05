/* Answers as the protocol's items. */
#ifndef MW_LSP_ITEMS_H
#define MW_LSP_ITEMS_H

#include "json.h"

/* What every item replaces, and the text with which it starts. */
typedef struct {
    json_t *range, *lead;
} lsp_target;

/* Unless they were `asked_for`, alternatives never stand in for a silent first. */
json_t *lsp_inline_items(lsp_target target, const mw_result *line, bool asked_for);
/* Both results may be NULL. */
json_t *lsp_completion_list(lsp_target target, const mw_result *line, const mw_result *words);

#endif
