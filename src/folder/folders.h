/* The folders of a project, and what has changed in them. A file in the first is named by its path
 * within it, and any other by its whole path. */
#ifndef MW_FOLDERS_H
#define MW_FOLDERS_H

#include "folder/ignore.h"
#include "project/project.h"

typedef struct {
    char *name;
    uint64_t stamp; /* of its size and times; 0 once it has gone */
    size_t nearness;
} mw_folder_file;
typedef MW_ARRAY(mw_folder_file) mw_folder_files;

typedef struct {
    mw_ignore *ignore;
    MW_ARRAY(char *) roots; /* real paths, which end in a slash */

    /* These belong to the thread that scans. */
    mw_folder_files known;   /* by name */
    mw_folder_files changed; /* since the scan before; the nearest last */
    bool is_too_large;
} mw_folders;

/* A file's new text, ready for the index. */
typedef struct {
    char *name;
    bool is_gone; /* or left out */
    mw_bytes text;
    mw_tokens ids;
} mw_file_change;

/* Makes them the project's, which then frees them. */
mw_status mw_folders_new(mw_project *project, const char *exclude, mw_folders **folders,
                         mw_error *error);
mw_status mw_folders_add(mw_folders *folders, const char *path, mw_error *error);
/* A whole path, or a part of it. */
const char *mw_folders_name(const mw_folders *folders, const char *path);
/* By its name, and by where a link of that name leads. Any thread may ask. */
bool mw_folders_leave_out(const mw_folders *folders, const char *name);

/* Lists what has changed. The files that share most of their name with `near` come first. */
mw_status mw_folders_scan(mw_folders *folders, const char *near, mw_error *error);
/* Makes the next scan list this file as changed. */
void mw_folders_forget(mw_folders *folders, const char *name);
/* Takes the next changed file. It must be read, or released. */
mw_file_change mw_folders_next(mw_folders *folders);
/* From the disk, unless the change has a text. */
void mw_read_change(const mw_folders *folders, const mw_vocab *vocab, mw_file_change *change);
/* Releases it too. */
mw_status mw_apply_change(mw_project *project, mw_file_change *change, mw_error *error);
void mw_release_change(mw_file_change *change);
/* The message for a folder that `is_too_large`. */
mw_status mw_too_many_files(mw_error *error);

#endif
