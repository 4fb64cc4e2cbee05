/* The editor's folders and open files as a project, and what is private among them. */
#ifndef MW_EDITOR_WORKSPACE_H
#define MW_EDITOR_WORKSPACE_H

#include "editor/buffer.h"
#include "scheduler/indexer.h"

typedef struct {
    mw_strings roots; /* paths */
    mw_bytes exclude; /* lines in git's syntax */
    bool is_off;      /* no file helps in another */
    /* There are no folders. The owner puts the closed files into the project itself, and gives no
     * file that git would ignore. */
    bool is_in_memory;

    /* These come and go with the model. */
    mw_project *project;
    mw_folders *folders; /* NULL if git's rules cannot be read; every file is private then */
    mw_indexer *indexer; /* NULL unless the project is in use */
} mw_workspace;

/* False if memory is short. */
bool mw_workspace_set_root(mw_workspace *workspace, const char *path, bool is_there);
/* Starts to read the project. After a failure, the part that could start goes on. */
mw_status mw_workspace_start(mw_workspace *workspace, const mw_vocab *vocab, mw_buffers *buffers,
                             mw_error *error);
void mw_workspace_stop(mw_workspace *workspace, mw_buffers *buffers);
void mw_workspace_release(mw_workspace *workspace);

/* The one that requests draw on, or NULL. */
mw_project *mw_workspace_project(const mw_workspace *workspace);
void mw_workspace_name(const mw_workspace *workspace, mw_buffer *buffer);
void mw_workspace_close(mw_workspace *workspace, const mw_buffer *buffer);
/* The person is at work in this buffer, which may be NULL. The project gets all others that have
 * changed. */
void mw_workspace_update(mw_workspace *workspace, mw_buffers *buffers, const mw_buffer *current);
/* Why it serves only itself, in words for the user; or NULL if it does not. */
const char *mw_workspace_why_private(const mw_workspace *workspace, const mw_buffer *buffer);
/* The buffers that may speak in this one, which is among them. Each one's `is_private` is up to
 * date. Without `all`, only those in which something was written. The caller frees the list. */
mw_buffer_list mw_workspace_neighbours(const mw_workspace *workspace, const mw_buffers *buffers,
                                       const mw_buffer *current, bool all);

#endif
