/* libgit2 will not open a partial clone, a SHA-256 repository or another user's. So the files that
 * matter are opened one by one. */
#include "folder/repositories.h"

#include <git2.h>
#include <pthread.h>

/* libgit2 reads the configuration and the index again when their files change. */
typedef struct {
    char *folder;           /* `.git`, or where that file leads */
    git_repository *opened; /* NULL if libgit2 refuses. Only `includeIf` needs it */
    git_config *config;
    git_index *index; /* NULL until it is needed, or if it cannot be read */
} repository;

struct mw_repositories {
    pthread_mutex_t lock;
    MW_ARRAY(repository) known;
};

mw_status mw_repositories_new(mw_repositories **all, mw_error *error) {
    MW_ALLOCATED(*all = calloc(1, sizeof **all), error);
    pthread_mutex_init(&(*all)->lock, NULL);
    git_libgit2_init();
    return MW_OK;
}

void mw_repositories_free(mw_repositories *all) {
    if (!all)
        return;
    for (size_t i = 0; i < all->known.count; i++) {
        git_index_free(all->known.at[i].index);
        git_config_free(all->known.at[i].config);
        git_repository_free(all->known.at[i].opened);
        free(all->known.at[i].folder);
    }
    git_libgit2_shutdown();
    pthread_mutex_destroy(&all->lock);
    free(all->known.at);
    free(all);
}

/* ---- Where the files are ---- */

/* Where a file in the folder says that another folder is. `*found` stays if there is no such file.
 */
static void follow(const char *folder, const char *name, const char *label, mw_path *found) {
    mw_path file;
    mw_bytes text = {0};
    if (mw_path_format(&file, NULL, "%s/%s", folder, name) == MW_OK &&
        mw_file_size(file.text) > 0 && mw_read_text(file.text, &text, NULL) == MW_OK &&
        !strncmp(text.at, label, strlen(label))) {
        const char *target = text.at + strlen(label);
        mw_path_format(found, NULL, "%s/%.*s", *target == '/' ? "" : folder,
                       (int)strcspn(target, "\r\n"), target);
    }
    free(text.at);
}

/* Linked working trees share all but their index. */
static void find_shared_file(const char *folder, const char *name, mw_path *path) {
    mw_path common;
    mw_path_format(&common, NULL, "%s", folder);
    follow(folder, "commondir", "", &common);
    mw_path_format(path, NULL, "%s/%s", common.text, name);
}

static void open_config(repository *r, const char *top) {
    mw_path path;
    find_shared_file(r->folder, "config", &path);
    git_repository_open_ext(&r->opened, top, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    if (r->opened)
        git_repository_config(&r->config, r->opened);
    else if (git_config_open_default(&r->config) == 0)
        git_config_add_file_ondisk(r->config, path.text, GIT_CONFIG_LEVEL_LOCAL, NULL, 0);
}

/* Call with the lock. NULL if memory is short. */
static repository *repository_at(mw_repositories *all, mw_text top) {
    mw_path tree, folder;
    mw_path_format(&tree, NULL, "%.*s", (int)top.length, top.bytes);
    mw_path_format(&folder, NULL, "%s.git", tree.text);
    follow(tree.text, ".git", "gitdir: ", &folder);
    for (size_t i = 0; i < all->known.count; i++)
        if (!strcmp(all->known.at[i].folder, folder.text))
            return &all->known.at[i];
    repository added = {.folder = strdup(folder.text)};
    if (!added.folder || !MW_PUSH(&all->known, added)) {
        free(added.folder);
        return NULL;
    }
    open_config(&all->known.at[all->known.count - 1], tree.text);
    return &all->known.at[all->known.count - 1];
}

/* ---- What they say ---- */

static void read_settings(const repository *r, mw_text top, mw_git_settings *settings) {
    const char *xdg = mw_environment("XDG_CONFIG_HOME"), *home = mw_environment("HOME");
    git_buf named = {0};
    int ignores_case = 0;
    find_shared_file(r->folder, "info/exclude", &settings->own_rules);
    if (r->config && git_config_get_path(&named, r->config, "core.excludesFile") == 0)
        mw_path_format(&settings->user_rules, NULL, "%.*s%s",
                       *named.ptr == '/' ? 0 : (int)top.length, top.bytes, named.ptr);
    else if (xdg)
        mw_path_format(&settings->user_rules, NULL, "%s/git/ignore", xdg);
    else if (home)
        mw_path_format(&settings->user_rules, NULL, "%s/.config/git/ignore", home);
    git_buf_dispose(&named);
    if (r->config)
        git_config_get_bool(&ignores_case, r->config, "core.ignoreCase");
    settings->ignores_case = ignores_case;
}

bool mw_read_git_settings(mw_repositories *all, mw_text top, mw_git_settings *settings) {
    *settings->user_rules.text = '\0';
    pthread_mutex_lock(&all->lock);
    const repository *r = repository_at(all, top);
    if (r)
        read_settings(r, top, settings);
    pthread_mutex_unlock(&all->lock);
    return r;
}

static bool has_entry(repository *r, const char *name) {
    mw_path path;
    if (!r->index && mw_path_format(&path, NULL, "%s/index", r->folder) == MW_OK)
        git_index_open(&r->index, path.text);
    if (!r->index || git_index_read(r->index, false) != 0)
        return false;
    if (name[strlen(name) - 1] == '/')
        return git_index_find_prefix(NULL, r->index, name) == 0;
    return git_index_find(NULL, r->index, name) == 0;
}

bool mw_is_tracked(mw_repositories *all, mw_text top, const char *name) {
    pthread_mutex_lock(&all->lock);
    repository *r = repository_at(all, top);
    bool is_tracked = r && has_entry(r, name);
    pthread_mutex_unlock(&all->lock);
    return is_tracked;
}
