/* What the model is shown for a place in a file, and whether it has read that already. */
#ifndef MW_LSP_CONTEXT_H
#define MW_LSP_CONTEXT_H

#include "asks.h"

/* The fields of `inline`. A short one has no snippets, and little of the file. */
json_t *lsp_context(lsp *l, const ask_question *question, bool is_short);
/* Whether so much of the prompt is new that a short one would be answered much sooner. */
bool lsp_is_unread(const lsp *l, const mw_tokens *prompt);
void lsp_note_read(lsp *l, const mw_tokens *prompt);
/* Those in this file, or with NULL all, and what has been read. */
void lsp_forget_places(lsp *l, const lsp_file *file);

#endif
