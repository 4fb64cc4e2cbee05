/* In a build without libgit2, nothing can be known to be safe to index. */
#include "folder/ignore.h"

mw_status mw_ignore_new(const char *exclude, mw_ignore **ignore, mw_error *error) {
    (void)exclude;
    *ignore = NULL;
    return mw_fail(
        error, MW_ERROR_UNSUPPORTED,
        "a project's folder needs libgit2: install it (libgit2-dev on Debian, libgit2 in "
        "Homebrew), and build midword with -DMW_GIT=ON");
}

void mw_ignore_free(mw_ignore *ignore) {
    (void)ignore;
}

bool mw_is_ignored(mw_ignore *ignore, const char *path, size_t root) {
    (void)ignore, (void)path, (void)root;
    return true;
}
