/* Finds the files of a project's folders, the nearest first, until there are as many as it holds.
 */
#ifndef MW_WALK_H
#define MW_WALK_H

#include "folder/folders.h"

typedef struct {
    mw_folder_files files;
    bool is_too_large, has_ignored;
} mw_walked;

/* `near` is a file's name, and may be empty. The caller releases the files either way. */
mw_status mw_walk_folders(const mw_folders *folders, const char *near, mw_walked *found,
                          mw_error *error);

#endif
