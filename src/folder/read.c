/* The public face of a project's folder. */
#include "folder/scan.h"
#include "midword/midword.h"

static mw_status find_folders(mw_project *project, const char *path, const char *exclude,
                              mw_folders **folders, mw_error *error) {
    mw_path real;
    if (!path)
        return mw_fail(error, MW_ERROR_ARGUMENT, "the project's folder is NULL");
    if (!(*folders = project->origin.user))
        MW_TRY(mw_folders_new(project, exclude, folders, error));
    if (!(*folders)->roots.count)
        MW_TRY(mw_folders_add(*folders, path, error));
    const char *root = project->origin.root = (*folders)->roots.at[0];
    if (!realpath(path, real.text) || strlen(real.text) + 1 != strlen(root) ||
        strncmp(real.text, root, strlen(real.text)) != 0)
        return mw_fail(error, MW_ERROR_ARGUMENT, "the project has another folder already, %s",
                       root);
    mw_ignore *ignore;
    mw_status status = mw_ignore_new(exclude, &ignore, error);
    if (status != MW_OK) {
        mw_ignore_free(ignore);
        return status;
    }
    mw_ignore_free((*folders)->ignore);
    (*folders)->ignore = ignore;
    return MW_OK;
}

mw_status mw_project_read_folder(mw_project *project, const char *folder, const char *exclude,
                                 mw_error *error) {
    mw_folders *folders;
    MW_TRY(find_folders(project, folder, exclude, &folders, error));
    MW_TRY(mw_folders_scan(folders, NULL, error));
    while (folders->changed.count) {
        mw_file_change change = mw_folders_next(folders);
        mw_read_change(folders, project->vocab, &change);
        MW_TRY(mw_apply_change(project, &change, error));
    }
    return folders->is_too_large ? mw_too_many_files(error) : MW_OK;
}
