/* Fill-in-the-middle prompts, laid out as each family of models was trained. */
#ifndef MW_FIM_H
#define MW_FIM_H

#include "text/window.h"

typedef struct {
    mw_text prefix, typed, suffix; /* as in mw_fim */
    const mw_snippet *snippets;
    size_t snippet_count;
    size_t snippet_tokens, prefix_tokens, prefix_lines; /* the most that they may have */
    size_t context;
    mw_text filename;
    bool as_served; /* by llama-server, even where the model was trained on another layout */
} mw_fim_parts;

static inline bool mw_has_fim(const mw_vocab *vocab) {
    return vocab->fim[MW_FIM_PREFIX] >= 0 && vocab->fim[MW_FIM_SUFFIX] >= 0;
}

/* The file gets 2,048 tokens, three quarters of them before the cursor. */
static inline size_t mw_file_quarter(size_t context) {
    return MW_MIN(2048, context / 2) / 4;
}

mw_status mw_check_snippets(const mw_snippet *snippets, size_t count, mw_error *error);
/* Appends the ids, up to where the middle starts. */
mw_status mw_fim_lay_out(const mw_vocab *vocab, mw_documents documents, const mw_fim_parts *parts,
                         mw_tokens *ids, mw_error *error);

#endif
