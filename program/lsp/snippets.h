/* Parts of other open files that resemble the code at the cursor, for a model that fills in the
 * middle. */
#ifndef MW_LSP_SNIPPETS_H
#define MW_LSP_SNIPPETS_H

#include "buffer.h"

/* As `input_extra`. */
json_t *lsp_similar_snippets(buffers all, const buffer *current, size_t cursor);

#endif
