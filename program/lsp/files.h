/* The files that the editor has open, kept in step with its edits. */
#ifndef MW_LSP_FILES_H
#define MW_LSP_FILES_H

#include "json.h"

enum {
    LSP_MAX_FILE_BYTES = 16 << 20,
    LSP_MAX_FILES = 1024
};

typedef struct {
    char *uri;
    mw_bytes text;
    bool lost;        /* it is too large, or an edit was missed: nothing is suggested in it */
    uint64_t touched; /* when it last changed, on the clock of `lsp_files` */
} lsp_file;

typedef struct {
    MW_ARRAY(lsp_file) all;
    uint64_t clock;
    bool utf8; /* positions count bytes, and not UTF-16 units */
} lsp_files;

static inline mw_text lsp_text(const lsp_file *file) {
    return (mw_text){file->text.at ? file->text.at : "", file->text.count};
}

/* These give NULL for a file that is not open, or cannot be. A file holds until the next of them.
 */
lsp_file *lsp_find_file(const lsp_files *files, const char *uri);
lsp_file *lsp_open_file(lsp_files *files, const char *uri, const json_t *text);
void lsp_close_file(lsp_files *files, const char *uri);
void lsp_files_release(lsp_files *files);

void lsp_lose_file(lsp_file *file);
/* Applies one content change, and gives the place after its new text. */
void lsp_change_file(lsp_files *files, lsp_file *file, const json_t *change, size_t *cursor);

typedef enum {
    LSP_NO_POSITION,
    LSP_PAST_THE_END, /* of its line or of the file, which is then the offset */
    LSP_IN_THE_TEXT
} lsp_place;

lsp_place lsp_offset(const lsp_files *files, mw_text text, const json_t *position, size_t *offset);
/* How many units of a position the text takes. */
size_t lsp_units(const lsp_files *files, mw_text text);

#endif
