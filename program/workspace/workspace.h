/* Keeps a project in step with its folders and an editor's open files. A thread of its own reads
 * and tokenizes them, and the session's thread takes the results between passes. It looks at the
 * disk only when it is told that someone is at work, so an idle one uses no CPU. */
#ifndef MW_WORKSPACE_THREAD_H
#define MW_WORKSPACE_THREAD_H

#include "folder/scan.h"

typedef struct workspace workspace;

/* The project must have its folders. */
mw_status workspace_start(mw_project *project, workspace **w, mw_error *error);
void workspace_stop(workspace *w);

/* ---- On any thread ---- */

/* Asks for a look at the disk: `now`, or else if the last was a while ago. `near` may be NULL. */
void workspace_look(workspace *w, const char *near, bool now);
/* An open file's text stands in for the disk's, until it is closed. */
void workspace_open(workspace *w, const char *name, mw_text text);
void workspace_close(workspace *w, const char *name);

/* ---- On the session's thread ---- */

/* Readable when there is something to take. */
int workspace_descriptor(const workspace *w);
/* Puts a few finished files into the project. It fails only once, when the first limit is passed.
 */
mw_status workspace_take(workspace *w, mw_error *error);

typedef struct {
    size_t done, total; /* files, since it was last complete */
    bool is_complete;
} workspace_progress;
workspace_progress workspace_read_progress(workspace *w);

#endif
