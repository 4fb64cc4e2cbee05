/* The files of the project that are not open, read from the disk when a name is looked for. */
#ifndef MW_EDITS_CLOSED_H
#define MW_EDITS_CLOSED_H

#include "editor/workspace.h"

typedef struct {
    const mw_workspace *workspace;
    const mw_buffers *open;
    mw_buffers read; /* its buffers are marked `is_closed` */
} mw_closed_files;

/* The next one from `*position` on that holds the name, or NULL. Only a few are read in all. */
mw_buffer *mw_read_closed_file(mw_closed_files *files, mw_text name, size_t *position);

#endif
