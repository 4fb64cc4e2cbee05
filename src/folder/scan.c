#include "folder/scan.h"

#include "base/limits.h"
#include "folder/walk.h"

/* ---- Comparing a walk with the one before ---- */

/* The next walk finds these again. A file that has gone stays listed, since no walk would. */
static void forget_unread(mw_folders *folders) {
    size_t kept = 0;
    for (size_t i = 0; i < folders->changed.count; i++) {
        mw_folder_file file = folders->changed.at[i];
        if (file.stamp) {
            mw_folders_forget(folders, file.name);
            free(file.name);
        } else {
            folders->changed.at[kept++] = file;
        }
    }
    folders->changed.count = kept;
}

static bool list_changes(mw_folders *folders, const mw_folder_files *found) {
    for (size_t i = 0; i < found->count; i++) {
        const mw_folder_file *file = &found->at[i];
        const mw_folder_file *before = mw_find_folder_file(&folders->known, file->name);
        if ((!before || before->stamp != file->stamp) &&
            !mw_add_folder_file(&folders->changed, file->name, file->stamp))
            return false;
    }
    for (size_t i = 0; i < folders->known.count; i++) {
        const char *name = folders->known.at[i].name;
        if (!mw_find_folder_file(found, name) && !mw_add_folder_file(&folders->changed, name, 0))
            return false;
    }
    return true;
}

/* What has gone comes first of all, since it may have become a secret. */
static void order_changes(mw_folder_files *files, const char *near) {
    for (size_t i = 0; i < files->count; i++) {
        mw_folder_file *file = &files->at[i];
        size_t common = mw_common_bytes(file->name, near, MW_MIN(strlen(file->name), strlen(near)));
        file->nearness = file->stamp ? common : SIZE_MAX;
    }
    mw_put_nearest_last(files);
}

/* Takes the walk's files, and leaves it those that were known. */
static mw_status take_walk(mw_folders *folders, mw_walked *found, mw_error *error) {
    mw_folder_files old = folders->known;
    forget_unread(folders);
    mw_sort_by_name(&found->files);
    MW_ALLOCATED(list_changes(folders, &found->files), error);
    folders->known = found->files;
    folders->is_too_large = found->is_too_large;
    folders->is_all_ignored = found->has_ignored && !folders->known.count;
    found->files = old;
    return MW_OK;
}

mw_status mw_folders_scan(mw_folders *folders, const char *near, mw_error *error) {
    mw_walked found = {0};
    near = near ? near : "";
    mw_status status = mw_walk_folders(folders, near, &found, error);
    if (status == MW_OK)
        status = take_walk(folders, &found, error);
    mw_release_folder_files(&found.files);
    order_changes(&folders->changed, near);
    return status;
}

void mw_folders_forget(mw_folders *folders, const char *name) {
    mw_folder_file *file = mw_find_folder_file(&folders->known, name);
    if (file)
        file->stamp = 0;
}

/* ---- One change ---- */

mw_file_change mw_folders_next(mw_folders *folders) {
    mw_folder_file file = folders->changed.at[--folders->changed.count];
    return (mw_file_change){.name = file.name, .is_gone = !file.stamp};
}

static bool read_text(const mw_folders *folders, mw_file_change *change) {
    mw_path path;
    return change->text.at ||
           (mw_folders_path(folders, change->name, &path) && mw_file_size(path.text) >= 0 &&
            mw_read_text(path.text, &change->text, NULL) == MW_OK);
}

/* A file that cannot be read, or that turns out to be binary, is left out like any other. */
void mw_read_change(const mw_folders *folders, const mw_vocab *vocab, mw_file_change *change) {
    change->is_gone = change->is_gone || !read_text(folders, change);
    mw_snippet file = {{change->name, strlen(change->name)}, {change->text.at, change->text.count}};
    change->is_gone =
        change->is_gone || mw_share_file(vocab, file, &change->content, NULL) != MW_OK;
    free(change->text.at);
    change->text = (mw_bytes){0};
}

void mw_release_change(mw_file_change *change) {
    free(change->name);
    free(change->text.at);
    mw_shared_file_release(&change->content);
}

mw_status mw_apply_change(mw_project *project, mw_file_change *change, mw_error *error) {
    mw_status status = MW_OK;
    if (change->is_gone)
        mw_project_remove_file(project, change->name);
    else
        status = mw_project_put(project, change->name, &change->content, error);
    mw_release_change(change);
    return status;
}

mw_status mw_too_many_files(mw_error *error) {
    return mw_fail(error, MW_ERROR_LIMIT, "a project holds at most %d files, so some were left out",
                   MW_MAX_PROJECT_FILES);
}
