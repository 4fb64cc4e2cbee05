/* A source of rows in which the known names have their share. */
#ifndef MW_NAME_ROWS_H
#define MW_NAME_ROWS_H

#include "project/sources.h"

typedef struct mw_name_rows mw_name_rows;

/* A prompt's tokens, of which the first `trunk` are settled, and the bytes after those. */
typedef struct {
    const mw_tokens *ids;
    size_t trunk;
    mw_text tail;
} mw_cursor;

/* Stands on the work's source of rows, and takes over from it, unless no known name fits. */
mw_status mw_name_rows_begin(mw_work *work, const mw_sources *sources, mw_cursor cursor,
                             mw_name_rows **rows);
void mw_name_rows_free(mw_name_rows *rows);

#endif
