/* The files that the editor has open, kept in step with its edits. */
#ifndef MW_LSP_FILES_H
#define MW_LSP_FILES_H

#include "buffer.h"

enum {
    LSP_MAX_FILE_BYTES = 16 << 20,
    LSP_MAX_OPEN_BYTES = 1 << 30
};

typedef struct {
    char *uri;
    char *path; /* NULL unless it is a file on this machine */
    json_t *language, *version;
    json_t *cells; /* the URIs of its notebook's cells, in order; or NULL */
    buffer buffer;
    bool lost;       /* it is too large, or an edit was missed: nothing is suggested in it */
    bool is_indexed; /* the project has been sent its present text */
} lsp_file;

typedef struct {
    MW_ARRAY(lsp_file *) all;
    size_t bytes;
    uint64_t clock; /* it moves with any change to any of them */
    bool utf8;      /* positions count bytes, and not UTF-16 units */
} lsp_files;

static inline mw_text lsp_text(const lsp_file *file) {
    return buffer_text(&file->buffer);
}

/* The path of a `file:` URI, with no links in its folders; or NULL. The caller frees it. */
char *lsp_path_of(const char *uri);

/* These give NULL for a file that is not open, or cannot be. */
lsp_file *lsp_find_file(const lsp_files *files, const char *uri);
lsp_file *lsp_open_file(lsp_files *files, const json_t *document);
void lsp_close_file(lsp_files *files, lsp_file *file);
void lsp_files_release(lsp_files *files);

void lsp_lose_file(lsp_files *files, lsp_file *file);
/* Applies one content change, and gives the part of it that differed. */
replacement lsp_change_file(lsp_files *files, lsp_file *file, const json_t *change,
                            bool is_by_hand);

/* A position past the end of its line or of the file means that end. False if it is none at all. */
bool lsp_offset(const lsp_files *files, mw_text text, const json_t *position, size_t *offset);
json_t *lsp_range(const lsp_files *files, mw_text text, size_t begin, size_t end);

#endif
