#include "import/listing.h"

#include <dirent.h>
#include <ftw.h>
#include <strings.h>

#include "hub/environment.h"
#include "hub/repo.h"
#include "import/gguf_file.h"
#include "import/import.h"

typedef struct {
    mw_model_shower show;
    void *user;
} listing;

/* The revision that the source has now; false if it is gone. */
static bool find_source(const char *name, mw_source *source) {
    mw_repo repo = {0};
    if (name[0] == '/')
        return mw_source_of_folder(name, source, NULL) == MW_OK;
    if (!mw_repo_parse(name, &repo) || !mw_repo_read_commit(&repo))
        return false;
    *source = mw_source_of_repo(repo.name, repo.commit);
    return true;
}

static const char *state_of(const mw_stored_import *stored, const char *source_name) {
    mw_source source;
    if (stored->version < MW_IMPORTER_VERSION)
        return "out of date";
    if (!find_source(source_name, &source))
        return "source gone";
    return strcmp(source.revision, stored->revision) != 0 ? "out of date" : "current";
}

static void describe(void *user, const mw_stored_import *stored) {
    const listing *l = user;
    const char *path = stored->path.text;
    mw_stored_model model = {path, path, mw_file_size(path), "damaged"};
    struct gguf_context *header;
    mw_path name;
    if (mw_gguf_read_header(path, &header, NULL) == MW_OK) {
        const char *source = mw_gguf_text(header, MW_KEY_SOURCE);
        bool is_folder = *source == '/';
        if (*source && mw_path_format(&name, NULL, "%s%s%s", source, is_folder ? "" : ":",
                                      is_folder ? "" : stored->precision) == MW_OK)
            model.name = name.text;
        model.state = state_of(stored, source);
        gguf_free(header);
    }
    l->show(l->user, &model);
}

/* The cache's folder for owner/repo is models--owner--repo. */
static void describe_download(const listing *l, const char *folder) {
    const char *owner = strstr(folder, "--"), *name = owner ? strstr(owner + 2, "--") : NULL;
    mw_repo repo = {0};
    mw_path text, path;
    if (!name ||
        mw_path_format(&text, NULL, "%.*s/%s", (int)(name - owner - 2), owner + 2, name + 2) ||
        !mw_repo_parse(text.text, &repo) || strcmp(repo.folder, folder) != 0 ||
        !mw_repo_read_commit(&repo))
        return;
    json_t *files = json_object();
    mw_repo_list_cached(&repo, files);
    const char *file = mw_usual_gguf(files);
    if (file && mw_repo_snapshot(&repo, file, &path) == MW_OK)
        l->show(l->user,
                &(mw_stored_model){repo.name, path.text, mw_file_size(path.text), "downloaded"});
    json_decref(files);
}

mw_status mw_list_models(mw_model_shower show, void *user, mw_error *error) {
    listing l = {show, user};
    mw_path hub;
    struct dirent **entries = NULL;
    MW_TRY(mw_each_import(describe, &l, error));
    MW_TRY(mw_hub_cache(&hub, error));
    int count = scandir(hub.text, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        describe_download(&l, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return MW_OK;
}

/* ---- Removing ---- */

typedef struct {
    listing shown;
    mw_path name;
    size_t count;
    mw_error *error;
    mw_status status;
} removal;

static void remove_import(void *user, const mw_stored_model *model) {
    removal *r = user;
    size_t length = strlen(r->name.text);
    bool is_named = *model->name == '/' ? !strcmp(model->name, r->name.text)
                                        : !strncasecmp(model->name, r->name.text, length) &&
                                              strchr(":", model->name[length]);
    if (!is_named && strcmp(model->path, r->name.text) != 0)
        return;
    r->count++;
    if (remove(model->path) == 0)
        r->shown.show(r->shown.user, model);
    else
        r->status = mw_file_failure(r->error, "delete", model->path);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static mw_status remove_download(removal *r, mw_repo *repo) {
    const int open_folders = 8;
    mw_path folder;
    MW_TRY(mw_hub_cache(&repo->root, r->error));
    MW_TRY(mw_path_format(&folder, r->error, "%s/%s", repo->root.text, repo->folder));
    if (!mw_is_folder(folder.text))
        return MW_OK;
    r->count++;
    if (nftw(folder.text, remove_entry, open_folders, FTW_DEPTH | FTW_PHYS) != 0)
        return mw_file_failure(r->error, "delete", folder.text);
    r->shown.show(r->shown.user, &(mw_stored_model){repo->name, folder.text, 0, "downloaded"});
    return MW_OK;
}

mw_status mw_remove_model(const char *name, mw_model_shower show, void *user, mw_error *error) {
    removal r = {{show, user}, .error = error};
    mw_repo repo = {0};
    bool is_local = mw_is_folder(name) && realpath(name, r.name.text);
    if (!is_local)
        MW_TRY(mw_repo_name_of(name, &r.name, error));
    MW_TRY(mw_each_import(describe, &(listing){remove_import, &r}, error));
    MW_TRY(r.status);
    if (!is_local && mw_repo_parse(r.name.text, &repo) && !repo.quant)
        MW_TRY(remove_download(&r, &repo));
    if (!r.count)
        return mw_fail(error, MW_ERROR_IO,
                       "no model is stored as %s; midword pull --list shows the names", name);
    return MW_OK;
}
