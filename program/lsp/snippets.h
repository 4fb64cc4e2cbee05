/* Parts of other open files that resemble the code at the cursor. They come first in the prompt, so
 * each change of them makes the model read everything again; they are therefore slow to change. */
#ifndef MW_LSP_SNIPPETS_H
#define MW_LSP_SNIPPETS_H

#include "files.h"

typedef struct {
    json_t *chosen;      /* as `input_extra`; NULL until there is a choice */
    uint64_t chosen_for; /* a hash of the file, the cursor's line and the other files' state */
} lsp_snippets;

void lsp_choose_snippets(lsp_snippets *snippets, const lsp_files *files, const lsp_file *file,
                         size_t cursor);

#endif
