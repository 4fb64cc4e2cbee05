#include "folder/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum {
    MOST_ENTRIES = 10 * MW_MAX_PROJECT_FILES,
    DEEPEST = 64
};

typedef struct {
    const mw_folders *folders;
    mw_path path, near;
    mw_ignore_walk rules;
    size_t entries;
    mw_walked *found;
    mw_error *error;
} walk;

static mw_status check_cancelled(const walk *w) {
    if (w->folders->is_cancelled)
        return mw_fail(w->error, MW_ERROR_CANCELLED, "reading the project was cancelled");
    return MW_OK;
}

/* ---- One folder's entries ---- */

static uint64_t stamp_of(const struct stat *about) {
    uint64_t time =
        (uint64_t)about->st_ctim.tv_sec * 1000000000U + (uint64_t)about->st_ctim.tv_nsec;
    return mw_mix(mw_mix((uint64_t)about->st_size, about->st_ino), time) | 1;
}

/* The folder that leads to the open file comes first, then the files, and then the other folders.
 * `near` is the rest of the way to that file. */
static size_t nearness_of(const char *name, bool is_folder, const char *near) {
    size_t common = mw_common_bytes(name, near, MW_MIN(strlen(name), strlen(near)));
    if (is_folder)
        return name[common] ? common : SIZE_MAX;
    return sizeof(mw_path) + common;
}

/* Links are not followed. One that leads inside is found by its own name. */
static bool add_entry(DIR *folder, const char *name, const char *near, mw_folder_files *entries) {
    struct stat about;
    mw_path own;
    if (mw_is_listed(". ..", name) ||
        fstatat(dirfd(folder), name, &about, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    bool is_folder = S_ISDIR(about.st_mode);
    if (!is_folder && (!S_ISREG(about.st_mode) || about.st_size > MW_MAX_FILE_BYTES))
        return true;
    mw_path_format(&own, NULL, "%s%s", name, is_folder ? "/" : "");
    if (!mw_add_folder_file(entries, own.text, stamp_of(&about)))
        return false;
    entries->at[entries->count - 1].nearness = nearness_of(own.text, is_folder, near);
    return true;
}

static mw_status list_entries(walk *w, size_t length, mw_folder_files *entries) {
    const char *near = strncmp(w->near.text, w->path.text, length) ? "" : w->near.text + length;
    DIR *folder = opendir(w->path.text);
    mw_status status = MW_OK;
    for (const struct dirent *entry;
         status == MW_OK && folder && w->entries < MOST_ENTRIES && (entry = readdir(folder));) {
        w->entries++;
        status = add_entry(folder, entry->d_name, near, entries) ? check_cancelled(w)
                                                                 : mw_no_memory(w->error);
    }
    if (folder)
        closedir(folder);
    mw_put_nearest_last(entries);
    return status;
}

/* ---- The tree ---- */

static mw_status walk_folder(walk *w, size_t length, size_t depth);

static mw_status visit(walk *w, size_t length, const mw_folder_file *entry, size_t depth) {
    mw_text path = {w->path.text, length + strlen(entry->name)};
    MW_TRY(check_cancelled(w));
    if (path.length >= sizeof w->path.text)
        return MW_OK;
    memcpy(w->path.text + length, entry->name, path.length - length + 1);
    if (mw_is_left_out_by_name(path.bytes + w->rules.root))
        return MW_OK;
    if (mw_ignore_judge(&w->rules, path)) {
        w->found->has_ignored = true;
    } else if (path.bytes[path.length - 1] != '/') {
        mw_folder_files *files = &w->found->files;
        w->found->is_too_large = files->count == MW_MAX_PROJECT_FILES;
        MW_ALLOCATED(
            w->found->is_too_large ||
                mw_add_folder_file(files, mw_folders_name(w->folders, path.bytes), entry->stamp),
            w->error);
    } else if (depth < DEEPEST) {
        MW_ALLOCATED(mw_ignore_enter(&w->rules, path), w->error);
        MW_TRY(walk_folder(w, path.length, depth + 1));
        mw_ignore_leave(&w->rules);
    }
    return MW_OK;
}

static mw_status walk_folder(walk *w, size_t length, size_t depth) {
    mw_folder_files entries = {0};
    mw_status status = list_entries(w, length, &entries);
    for (size_t i = entries.count; status == MW_OK && !w->found->is_too_large && i-- > 0;)
        status = visit(w, length, &entries.at[i], depth);
    mw_release_folder_files(&entries);
    return status;
}

static mw_status walk_root(walk *w, const char *root) {
    mw_path_format(&w->path, NULL, "%s", root);
    mw_status status = mw_ignore_begin(&w->rules, w->folders->ignore, (mw_text){root, strlen(root)})
                           ? walk_folder(w, strlen(root), 0)
                           : mw_no_memory(w->error);
    mw_ignore_end(&w->rules);
    return status;
}

mw_status mw_walk_folders(const mw_folders *folders, const char *near, mw_walked *found,
                          mw_error *error) {
    walk w = {.folders = folders, .found = found, .error = error};
    mw_folders_path(folders, near, &w.near);
    size_t count = folders->roots.count, first = mw_folders_root_of(folders, w.near.text);
    for (size_t i = 0; i < count && !found->is_too_large; i++)
        MW_TRY(walk_root(&w, folders->roots.at[(first + i) % count]));
    found->is_too_large |= w.entries == MOST_ENTRIES;
    return MW_OK;
}
