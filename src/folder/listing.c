#include "folder/listing.h"

bool mw_add_folder_file(mw_folder_files *files, const char *name, uint64_t stamp) {
    mw_folder_file file = {strdup(name), stamp, 0};
    if (file.name && MW_PUSH(files, file))
        return true;
    free(file.name);
    return false;
}

void mw_release_folder_files(mw_folder_files *files) {
    while (files->count)
        free(files->at[--files->count].name);
    free(files->at);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const mw_folder_file *)left)->name, ((const mw_folder_file *)right)->name);
}

static int by_nearness(const void *left, const void *right) {
    size_t a = ((const mw_folder_file *)left)->nearness,
           b = ((const mw_folder_file *)right)->nearness;
    return a != b ? (a > b) - (a < b) : by_name(right, left);
}

void mw_put_nearest_last(mw_folder_files *files) {
    if (files->count)
        qsort(files->at, files->count, sizeof *files->at, by_nearness);
}

void mw_sort_by_name(mw_folder_files *files) {
    if (files->count)
        qsort(files->at, files->count, sizeof *files->at, by_name);
}

mw_folder_file *mw_find_folder_file(const mw_folder_files *files, const char *name) {
    mw_folder_file wanted = {.name = (char *)name};
    return files->count ? bsearch(&wanted, files->at, files->count, sizeof wanted, by_name) : NULL;
}
