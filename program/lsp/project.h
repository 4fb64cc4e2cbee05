/* The editor's workspace and its open files, as a project. */
#ifndef MW_LSP_PROJECT_H
#define MW_LSP_PROJECT_H

#include "state.h"

/* Drops the project, and with a model starts one from the present folders and settings. */
void lsp_restart_project(lsp *l);
void lsp_stop_project(lsp *l);
/* The person is at work in this file, which may be NULL. The index gets all others that have
 * changed. */
void lsp_update_project(lsp *l, const lsp_file *current);
void lsp_name_file(const lsp *l, lsp_file *file);
/* Takes in what has been read, and shows the progress. */
void lsp_follow_project(lsp *l);
bool lsp_is_indexed(const lsp *l);

/* The files that may speak in this one, which is among them. Each one's `is_private` is up to date.
 * Without `all`, only those in which something was written. The caller frees the array. */
buffers lsp_buffers(const lsp *l, lsp_file *current, bool all);

#endif
