/* How many suggestions were shown and taken, and the waits. It never leaves this process unasked.
 */
#ifndef MW_LSP_USAGE_H
#define MW_LSP_USAGE_H

#include "buffer.h"

enum {
    LSP_KEPT_WAITS = 1000
};

/* A text that was offered at some place. Editors do not all say when one is taken, but an edit that
 * writes it there at once shows that. */
typedef struct {
    const buffer *file;
    size_t at;
    mw_bytes text;
    size_t shown, taken;
} lsp_offer;

typedef struct {
    lsp_offer suggestion, edit;
    double waits[LSP_KEPT_WAITS];
    size_t requests;
    size_t without_pass; /* of those: how many the cache answered */
    size_t tokens;       /* that the model has read or written, idle work aside */
} lsp_usage;

void lsp_note_offer(lsp_offer *offer, const buffer *file, size_t at, mw_text text);
void lsp_note_wait(lsp_usage *usage, double seconds, bool needed_pass);
/* After the change has been made. */
void lsp_note_change(lsp_usage *usage, const buffer *file, replacement r);
json_t *lsp_usage_json(const lsp_usage *usage);
void lsp_usage_release(lsp_usage *usage);

#endif
