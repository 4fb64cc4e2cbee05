/* The folders of a project, and what is left out of them. A file in the first is named by its path
 * within it, and any other by its whole path. */
#ifndef MW_FOLDERS_H
#define MW_FOLDERS_H

#include "folder/ignore.h"
#include "folder/listing.h"
#include "hub/files.h"
#include "project/project.h"

typedef struct {
    mw_ignore *ignore;
    MW_ARRAY(char *) roots;     /* real paths, which end in a slash */
    atomic_bool is_cancelled;   /* any thread may set it, and all scans then fail at once */
    atomic_bool is_all_ignored; /* as of the last scan */

    /* These belong to the thread that scans. */
    mw_folder_files known;   /* by name */
    mw_folder_files changed; /* since the scan before; the nearest last */
    bool is_too_large;
} mw_folders;

/* Makes them the project's, which then frees them. */
mw_status mw_folders_new(mw_project *project, const char *exclude, mw_folders **folders,
                         mw_error *error);
mw_status mw_folders_add(mw_folders *folders, const char *path, mw_error *error);

/* Which root holds the path. It is their count if none does. */
size_t mw_folders_root_of(const mw_folders *folders, const char *path);
/* A whole path, or a part of it. */
const char *mw_folders_name(const mw_folders *folders, const char *path);
bool mw_folders_path(const mw_folders *folders, const char *name, mw_path *path);

/* For a path within its root: a secret, or what tools make. */
bool mw_is_left_out_by_name(const char *path);
/* By its name, and by where a link of that name leads. So is all that lies outside the roots. Any
 * thread may ask. */
bool mw_folders_leave_out(const mw_folders *folders, const char *name);

#endif
