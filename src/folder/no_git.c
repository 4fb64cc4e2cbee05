/* In a build without libgit2, nothing can be known to be safe to index. */
#include "folder/repositories.h"

mw_status mw_repositories_new(mw_repositories **all, mw_error *error) {
    *all = NULL;
    return mw_fail(
        error, MW_ERROR_UNSUPPORTED,
        "a project's folder needs libgit2: install it (libgit2-dev on Debian, libgit2 in "
        "Homebrew), and build midword with -DMW_GIT=ON");
}

void mw_repositories_free(mw_repositories *all) {
    (void)all;
}

bool mw_read_git_settings(mw_repositories *all, mw_text top, mw_git_settings *settings) {
    (void)all, (void)top, (void)settings;
    return false;
}

bool mw_is_tracked(mw_repositories *all, mw_text top, const char *name) {
    (void)all, (void)top, (void)name;
    return false;
}
