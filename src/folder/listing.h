/* Lists of files, as a walk finds them. */
#ifndef MW_FOLDER_LISTING_H
#define MW_FOLDER_LISTING_H

#include "base/base.h"

typedef struct {
    char *name;
    uint64_t stamp; /* of its size and times; 0 once it has gone */
    size_t nearness;
} mw_folder_file;
typedef MW_ARRAY(mw_folder_file) mw_folder_files;

/* It copies the name. False if memory is short. */
bool mw_add_folder_file(mw_folder_files *files, const char *name, uint64_t stamp);
void mw_release_folder_files(mw_folder_files *files);

void mw_put_nearest_last(mw_folder_files *files);
void mw_sort_by_name(mw_folder_files *files);
/* In a list that is sorted by name; or NULL. */
mw_folder_file *mw_find_folder_file(const mw_folder_files *files, const char *name);

#endif
