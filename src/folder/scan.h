/* What has changed in a project's folders, and how it gets into the project. */
#ifndef MW_SCAN_H
#define MW_SCAN_H

#include "folder/folders.h"

/* A file's new text, on its way to the index. */
typedef struct {
    char *name;
    bool is_gone; /* or left out */
    mw_bytes text;
    mw_shared_file content;
} mw_file_change;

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
