/* The messages that open, change and close documents. */
#ifndef MW_LSP_DOCUMENTS_H
#define MW_LSP_DOCUMENTS_H

#include "state.h"

/* The path of a `file:` URI, with no links in its folders; or NULL. The caller frees it. */
char *lsp_path_of(const char *uri);
json_t *lsp_uri_of(const char *path);
/* The one that the parameters name, or NULL if it is not open. */
mw_buffer *lsp_document(const lsp *l, const json_t *parameters);

void lsp_open_document(lsp *l, const json_t *parameters);
void lsp_change_document(lsp *l, const json_t *parameters);
void lsp_close_document(lsp *l, const json_t *parameters);
void lsp_order_cells(lsp *l, const json_t *parameters);
/* After a change that could not be read, every later position in its document would be wrong. */
void lsp_lose_changed_document(lsp *l, mw_text message);

/* Where a request points. */
typedef struct {
    mw_buffer *buffer; /* NULL unless we have the text that the request means */
    size_t offset;
} lsp_cursor;

/* False if the request has been refused. */
bool lsp_find_cursor(lsp *l, json_t *id, const json_t *parameters, const json_t *position,
                     lsp_cursor *cursor);

#endif
