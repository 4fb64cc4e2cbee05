/* The protocol's lines and characters, as offsets into a text. */
#ifndef MW_LSP_POSITIONS_H
#define MW_LSP_POSITIONS_H

#include "state.h"

/* A position past the end of its line or of the file means that end. False if it is none at all. */
bool lsp_offset(const lsp *l, mw_text text, const json_t *position, size_t *offset);
/* False too if it ends before it begins. */
bool lsp_offsets(const lsp *l, mw_text text, const json_t *range, size_t *begin, size_t *end);
json_t *lsp_range(const lsp *l, mw_text text, size_t begin, size_t end);

#endif
