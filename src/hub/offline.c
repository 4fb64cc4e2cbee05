/* The Hub, in a build without libcurl. */
#include "hub/repo.h"

mw_status mw_hub_list(mw_repo *repo, json_t *files) {
    (void)files;
    repo->unreachable = true;
    return mw_fail(repo->error, MW_ERROR_UNSUPPORTED,
                   "%s is not in the cache, and this midword was built without libcurl",
                   repo->name);
}

mw_status mw_hub_download(mw_repo *repo, const char *file) {
    (void)file;
    return mw_hub_list(repo, NULL);
}

bool mw_hub_is_intact(const char *path) {
    return mw_file_size(path) >= 0;
}
