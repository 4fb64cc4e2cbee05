#include "folder/folders.h"

#include "text/secrets.h"

/* Tools make these, and not every project tells git so. */
static const char GENERATED[] =
    "node_modules __pycache__ site-packages .hg .svn .venv .cache package-lock.json "
    "yarn.lock pnpm-lock.yaml Cargo.lock poetry.lock uv.lock go.sum Gemfile.lock composer.lock";

static void release(void *user) {
    mw_folders *folders = user;
    while (folders->roots.count)
        free(folders->roots.at[--folders->roots.count]);
    free(folders->roots.at);
    mw_release_folder_files(&folders->known);
    mw_release_folder_files(&folders->changed);
    mw_ignore_free(folders->ignore);
    free(folders);
}

/* ---- Names ---- */

size_t mw_folders_root_of(const mw_folders *folders, const char *path) {
    size_t i = 0;
    while (i < folders->roots.count &&
           strncmp(path, folders->roots.at[i], strlen(folders->roots.at[i])) != 0)
        i++;
    return i;
}

const char *mw_folders_name(const mw_folders *folders, const char *path) {
    bool is_in_first = folders->roots.count && mw_folders_root_of(folders, path) == 0;
    return is_in_first ? path + strlen(folders->roots.at[0]) : path;
}

bool mw_folders_path(const mw_folders *folders, const char *name, mw_path *path) {
    return (*name == '/' || folders->roots.count) &&
           mw_path_format(path, NULL, "%s%s", *name == '/' ? "" : folders->roots.at[0], name) ==
               MW_OK;
}

/* ---- What is left out ---- */

bool mw_is_left_out_by_name(const char *path) {
    for (const char *at = path; *at; at += strspn(at, "/")) {
        char part[32];
        snprintf(part, sizeof part, "%.*s", (int)strcspn(at, "/"), at);
        if (mw_is_listed(GENERATED, part))
            return true;
        at += strcspn(at, "/");
    }
    return mw_is_secret_name((mw_text){path, strlen(path)});
}

static bool is_left_out(const mw_folders *folders, const char *path) {
    size_t root = mw_folders_root_of(folders, path);
    if (root == folders->roots.count)
        return true;
    size_t length = strlen(folders->roots.at[root]);
    return mw_is_left_out_by_name(path + length) || mw_is_ignored(folders->ignore, path, length);
}

bool mw_folders_leave_out(const mw_folders *folders, const char *name) {
    mw_path path, real;
    if (!mw_folders_path(folders, name, &path) || is_left_out(folders, path.text))
        return true;
    return realpath(path.text, real.text) && strcmp(real.text, path.text) != 0 &&
           is_left_out(folders, real.text);
}

/* A caller's label must not make us look at anything outside the folders. */
static bool leaves_out(void *user, const char *name) {
    const mw_folders *folders = user;
    mw_path path;
    return mw_folders_path(folders, name + (strncmp(name, "./", 2) ? 0 : 2), &path) &&
           mw_folders_root_of(folders, path.text) < folders->roots.count &&
           !strstr(path.text, "/../") && is_left_out(folders, path.text);
}

/* ---- Setting up ---- */

mw_status mw_folders_new(mw_project *project, const char *exclude, mw_folders **folders,
                         mw_error *error) {
    mw_folders *made = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    mw_status status = mw_ignore_new(exclude, &made->ignore, error);
    if (status != MW_OK) {
        release(made);
        return status;
    }
    project->origin = (mw_project_origin){made, leaves_out, release, NULL, &made->is_all_ignored};
    *folders = made;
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
