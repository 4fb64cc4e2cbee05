/* A repository's commits, newest first, as texts and the parts of them that changed. */
#ifndef MW_HISTORY_H
#define MW_HISTORY_H

#include "base/base.h"

/* Whole lines, as offsets. */
typedef struct {
    size_t old_begin, old_end, new_begin, new_end;
} hunk;

typedef struct {
    char *name;
    mw_bytes old, new;
    MW_ARRAY(hunk) hunks;
    bool is_left_out; /* of a project, so it has no hunks */
} changed_file;

typedef struct {
    char id[41], parent[41];
    MW_ARRAY(changed_file) files; /* in the order of its diff */
} commit;

typedef struct history history;

mw_status history_open(const char *path, history **h, mw_error *error);
void history_close(history *h);
/* The next commit that is no merge; false past the last. It has no files if a tool seems to have
 * made it, or if its texts are missing, as in a partial clone. Files that a project leaves out are
 * too. */
mw_status history_next(history *h, commit *next, bool *found, mw_error *error);
/* Makes the project hold the files of that commit's parent. */
mw_status history_fill(history *h, mw_project *project, mw_error *error);
/* Tells it that the caller has changed the project's copy of this file. */
void history_forget(history *h, const char *name);

void commit_release(commit *c);

#endif
