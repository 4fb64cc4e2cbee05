#include "folder/folders.h"

#include <stdio.h>

#include "base/limits.h"
#include "hub/files.h"
#include "text/secrets.h"

static void release_files(mw_folder_files *files) {
    while (files->count)
        free(files->at[--files->count].name);
    free(files->at);
}

static void release(void *user) {
    mw_folders *folders = user;
    while (folders->roots.count)
        free(folders->roots.at[--folders->roots.count]);
    free(folders->roots.at);
    release_files(&folders->known);
    release_files(&folders->changed);
    mw_ignore_free(folders->ignore);
    free(folders);
}

/* ---- Names ---- */

/* How many of a path's bytes name the root that it is in; 0 for none. */
static size_t root_of(const mw_folders *folders, const char *path) {
    for (size_t i = 0; i < folders->roots.count; i++)
        if (!strncmp(path, folders->roots.at[i], strlen(folders->roots.at[i])))
            return strlen(folders->roots.at[i]);
    return 0;
}

const char *mw_folders_name(const mw_folders *folders, const char *path) {
    size_t root = root_of(folders, path);
    return root && !strncmp(path, folders->roots.at[0], root) && !folders->roots.at[0][root]
               ? path + root
               : path;
}

static bool path_of(const mw_folders *folders, const char *name, mw_path *path) {
    return (*name == '/' || folders->roots.count) &&
           mw_path_format(path, NULL, "%s%s", *name == '/' ? "" : folders->roots.at[0], name) ==
               MW_OK;
}

/* A file outside the roots is judged as if its own folder were one. */
static bool is_left_out(const mw_folders *folders, const char *path) {
    size_t root = root_of(folders, path);
    return mw_is_secret_name((mw_text){path + root, strlen(path + root)}) ||
           mw_is_ignored(folders->ignore, path,
                         root ? root : (size_t)(strrchr(path, '/') - path) + 1);
}

bool mw_folders_leave_out(const mw_folders *folders, const char *name) {
    mw_path path, real;
    if (!path_of(folders, name, &path) || is_left_out(folders, path.text))
        return true;
    return realpath(path.text, real.text) && strcmp(real.text, path.text) != 0 &&
           is_left_out(folders, real.text);
}

/* A caller's label must not make us look at anything outside the folders. */
static bool leaves_out(void *user, const char *name) {
    const mw_folders *folders = user;
    mw_path path;
    return path_of(folders, name + (strncmp(name, "./", 2) ? 0 : 2), &path) &&
           root_of(folders, path.text) && !strstr(path.text, "/../") &&
           is_left_out(folders, path.text);
}

mw_status mw_folders_new(mw_project *project, const char *exclude, mw_folders **folders,
                         mw_error *error) {
    mw_folders *made = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    mw_status status = mw_ignore_new(exclude, &made->ignore, error);
    if (status != MW_OK) {
        release(made);
        return status;
    }
    project->origin = (mw_project_origin){ *folders = made, leaves_out, release, NULL};
    return MW_OK;
}

mw_status mw_folders_add(mw_folders *folders, const char *path, mw_error *error) {
    mw_path real, home;
    if (!realpath(path, real.text))
        return mw_file_failure(error, "open the project", path);
    if (!mw_is_folder(real.text))
        return mw_fail(error, MW_ERROR_ARGUMENT, "the project %s is not a folder", path);
    size_t length = strlen(real.text);
    bool holds_home = mw_environment("HOME") && realpath(mw_environment("HOME"), home.text) &&
                      !strncmp(home.text, real.text, length) &&
                      (!home.text[length] || home.text[length] == '/');
    if (length == 1 || holds_home)
        return mw_fail(error, MW_ERROR_LIMIT,
                       "%s is a home folder or holds one, so it is not read as a project", path);
    char *root = NULL;
    MW_ALLOCATED(MW_RESERVE(&folders->roots, folders->roots.count + 1) &&
                     asprintf(&root, "%s/", real.text) > 0,
                 error);
    folders->roots.at[folders->roots.count++] = root;
    return MW_OK;
}

/* ---- Changes ---- */

mw_file_change mw_folders_next(mw_folders *folders) {
    mw_folder_file file = folders->changed.at[--folders->changed.count];
    return (mw_file_change){.name = file.name, .is_gone = !file.stamp};
}

/* A file that cannot be read, or that turns out to be binary, is left out like any other. */
void mw_read_change(const mw_folders *folders, const mw_vocab *vocab, mw_file_change *change) {
    mw_path path;
    if (!change->is_gone && !change->text.at)
        change->is_gone = !path_of(folders, change->name, &path) ||
                          mw_read_text(path.text, &change->text, NULL) != MW_OK;
    mw_snippet file = {{change->name, strlen(change->name)}, {change->text.at, change->text.count}};
    change->is_gone = change->is_gone || mw_tokenize_file(vocab, file, &change->ids, NULL) != MW_OK;
}

void mw_release_change(mw_file_change *change) {
    free(change->name);
    free(change->text.at);
    free(change->ids.at);
}

mw_status mw_apply_change(mw_project *project, mw_file_change *change, mw_error *error) {
    mw_status status = MW_OK;
    if (change->is_gone)
        mw_project_remove_file(project, change->name);
    else
        status =
            mw_project_put(project, change->name, (mw_text){change->text.at, change->text.count},
                           &change->ids, error);
    mw_release_change(change);
    return status;
}

mw_status mw_too_many_files(mw_error *error) {
    return mw_fail(error, MW_ERROR_LIMIT, "a project holds at most %d files, so some were left out",
                   MW_MAX_PROJECT_FILES);
}
