/* Walks the folders, and compares what it finds with the walk before. */
#include "folder/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "hub/files.h"
#include "text/secrets.h"

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum {
    MOST_ENTRIES = 10 * MW_MAX_PROJECT_FILES,
    DEEPEST = 64
};

/* Tools make these, and not every project tells git so. */
static const char GENERATED[] =
    "node_modules __pycache__ site-packages .hg .svn .venv .cache package-lock.json "
    "yarn.lock pnpm-lock.yaml Cargo.lock poetry.lock uv.lock go.sum Gemfile.lock composer.lock";

typedef struct {
    mw_folders *folders;
    mw_path path;
    size_t root, entries;
    mw_folder_files found;
} walk;

static bool add_file(mw_folder_files *files, const char *name, uint64_t stamp) {
    mw_folder_file file = {strdup(name), stamp, 0};
    if (file.name && MW_PUSH(files, file))
        return true;
    free(file.name);
    return false;
}

static bool walk_folder(walk *w, size_t length, size_t depth);

/* Links are not followed. One that leads inside is found by its own name. */
static bool visit(walk *w, size_t length, const char *name, size_t depth) {
    char *path = w->path.text;
    struct stat about;
    size_t end = length + strlen(name);
    if (end + 2 > sizeof w->path.text || mw_is_listed(GENERATED, name) ||
        mw_is_listed(". ..", name))
        return true;
    memcpy(path + length, name, end - length + 1);
    if (lstat(path, &about) != 0 ||
        !(S_ISDIR(about.st_mode) || (S_ISREG(about.st_mode) && about.st_size <= MW_MAX_FILE_BYTES)))
        return true;
    if (S_ISDIR(about.st_mode))
        memcpy(path + end++, "/", 2);
    if (mw_is_secret_name((mw_text){path + length, end - length}) ||
        mw_is_ignored(w->folders->ignore, path, w->root))
        return true;
    if (S_ISDIR(about.st_mode))
        return depth == DEEPEST || walk_folder(w, end, depth + 1);
    uint64_t stamp =
        mw_mix(mw_mix((uint64_t)about.st_size, about.st_ino),
               (uint64_t)about.st_ctim.tv_sec * 1000000000U + (uint64_t)about.st_ctim.tv_nsec);
    return add_file(&w->found, mw_folders_name(w->folders, path), stamp | 1);
}

static bool walk_folder(walk *w, size_t length, size_t depth) {
    DIR *folder = opendir(w->path.text);
    bool has_room = true;
    for (const struct dirent *entry;
         has_room && folder && !w->folders->is_too_large && (entry = readdir(folder));) {
        w->folders->is_too_large =
            ++w->entries > MOST_ENTRIES || w->found.count == MW_MAX_PROJECT_FILES;
        has_room = w->folders->is_too_large || visit(w, length, entry->d_name, depth);
    }
    if (folder)
        closedir(folder);
    return has_room;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const mw_folder_file *)left)->name, ((const mw_folder_file *)right)->name);
}

static int by_nearness(const void *left, const void *right) {
    size_t a = ((const mw_folder_file *)left)->nearness,
           b = ((const mw_folder_file *)right)->nearness;
    return a != b ? (a > b) - (a < b) : by_name(right, left);
}

static mw_folder_file *find(const mw_folder_files *files, const char *name) {
    return files->count ? bsearch(&(mw_folder_file){.name = (char *)name}, files->at, files->count,
                                  sizeof *files->at, by_name)
                        : NULL;
}

static bool list_changes(mw_folders *folders, const mw_folder_files *found) {
    for (const mw_folder_file *file = found->at; file < found->at + found->count; file++) {
        const mw_folder_file *before = find(&folders->known, file->name);
        if ((!before || before->stamp != file->stamp) &&
            !add_file(&folders->changed, file->name, file->stamp))
            return false;
    }
    for (const mw_folder_file *file = folders->known.at;
         file < folders->known.at + folders->known.count; file++)
        if (!find(found, file->name) && !add_file(&folders->changed, file->name, 0))
            return false;
    return true;
}

/* What has gone comes first of all, since it may have become a secret. */
static void put_nearest_last(mw_folder_files *files, const char *near) {
    for (mw_folder_file *file = files->at; file < files->at + files->count; file++)
        file->nearness = file->stamp ? mw_common_bytes(file->name, near,
                                                       MW_MIN(strlen(file->name), strlen(near)))
                                     : SIZE_MAX;
    if (files->count)
        qsort(files->at, files->count, sizeof *files->at, by_nearness);
}

mw_status mw_folders_scan(mw_folders *folders, const char *near, mw_error *error) {
    walk w = {.folders = folders};
    bool has_room = true;
    while (folders->changed.count) { /* what was never read is found again */
        mw_file_change unread = mw_folders_next(folders);
        mw_folders_forget(folders, unread.name);
        if (unread.is_gone && add_file(&folders->known, unread.name, 0))
            qsort(folders->known.at, folders->known.count, sizeof *folders->known.at, by_name);
        mw_release_change(&unread);
    }
    folders->is_too_large = false;
    for (size_t i = 0; has_room && i < folders->roots.count; i++) {
        snprintf(w.path.text, sizeof w.path.text, "%s", folders->roots.at[i]);
        w.root = strlen(w.path.text);
        has_room = walk_folder(&w, w.root, 0);
    }
    if (w.found.count)
        qsort(w.found.at, w.found.count, sizeof *w.found.at, by_name);
    has_room = has_room && list_changes(folders, &w.found);
    mw_folder_files old = has_room ? folders->known : w.found;
    folders->known = has_room ? w.found : folders->known;
    while (old.count)
        free(old.at[--old.count].name);
    free(old.at);
    put_nearest_last(&folders->changed, near ? near : "");
    MW_ALLOCATED(has_room, error);
    return MW_OK;
}

void mw_folders_forget(mw_folders *folders, const char *name) {
    mw_folder_file *file = find(&folders->known, name);
    if (file)
        file->stamp = 0;
}
