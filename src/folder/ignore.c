#include "folder/ignore.h"

#include <git2.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    char *folder;
    bool is_ours;
    git_repository *repository; /* NULL if it cannot be opened */
} rules;

struct mw_ignore {
    pthread_mutex_t lock;
    char *exclude;
    MW_ARRAY(rules) known;
};

mw_status mw_ignore_new(const char *exclude, mw_ignore **ignore, mw_error *error) {
    mw_ignore *made = *ignore = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    pthread_mutex_init(&made->lock, NULL);
    git_libgit2_init();
    MW_ALLOCATED(made->exclude = strdup(exclude ? exclude : ""), error);
    return MW_OK;
}

void mw_ignore_free(mw_ignore *ignore) {
    if (!ignore)
        return;
    for (size_t i = 0; i < ignore->known.count; i++) {
        git_repository_free(ignore->known.at[i].repository);
        free(ignore->known.at[i].folder);
    }
    git_libgit2_shutdown();
    pthread_mutex_destroy(&ignore->lock);
    free(ignore->known.at);
    free(ignore->exclude);
    free(ignore);
}

/* A repository in memory holds the user's patterns. It also reads the .gitignore files of a folder
 * that is no repository. */
static git_repository *in_memory(const char *folder, const char *exclude) {
    git_odb *objects = NULL;
    git_repository *repository = NULL;
    bool failed = git_odb_new(&objects) || git_repository_wrap_odb(&repository, objects) ||
                  git_repository_set_workdir(repository, folder, 0) ||
                  git_ignore_add_rule(repository, exclude);
    git_odb_free(objects);
    if (failed)
        git_repository_free(repository);
    return failed ? NULL : repository;
}

/* A repository that libgit2 will not open, such as another user's, still has its .gitignore files.
 */
static git_repository *rules_of(mw_ignore *ignore, const char *path, size_t length, bool is_ours) {
    for (const rules *each = ignore->known.at; each < ignore->known.at + ignore->known.count;
         each++)
        if (each->is_ours == is_ours && strlen(each->folder) == length &&
            !memcmp(each->folder, path, length))
            return each->repository;
    rules added = {strndup(path, length), is_ours, NULL};
    if (!added.folder || !MW_RESERVE(&ignore->known, ignore->known.count + 1)) {
        free(added.folder);
        return NULL;
    }
    rules *kept = &ignore->known.at[ignore->known.count++];
    *kept = added;
    if (is_ours || git_repository_open(&kept->repository, kept->folder) != 0)
        kept->repository = in_memory(kept->folder, is_ours ? ignore->exclude : "");
    return kept->repository;
}

static bool ignores(mw_ignore *ignore, const char *path, size_t length, bool is_ours) {
    git_repository *repository = rules_of(ignore, path, length, is_ours);
    int is_ignored = 0;
    return !repository || git_ignore_path_is_ignored(&is_ignored, repository, path + length) != 0 ||
           is_ignored;
}

static bool is_repository(const char *path, size_t length) {
    char marker[4200];
    snprintf(marker, sizeof marker, "%.*s.git", (int)length, path);
    return access(marker, F_OK) == 0;
}

/* Every repository from the path up to the root has its say, and the nearest at or above the root.
 */
bool mw_is_ignored(mw_ignore *ignore, const char *path, size_t root) {
    pthread_mutex_lock(&ignore->lock);
    bool is_ignored = ignores(ignore, path, root, true);
    for (size_t length = strlen(path) - 1; !is_ignored && length > 0; length--) {
        if (path[length - 1] != '/' || !is_repository(path, length))
            continue;
        is_ignored = ignores(ignore, path, length, false);
        if (length <= root)
            break;
    }
    pthread_mutex_unlock(&ignore->lock);
    return is_ignored;
}
