/* Decides which of a repository's files make the model. The same code reads the cache first, and
 * then the Hub's listing. */
#include "hub/repo.h"

#include <dirent.h>
#include <strings.h>
#include <unistd.h>

#include "hub/import.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

typedef struct {
    mw_repo *repo;
    json_t *files; /* paths as keys */
    bool online;
} choosing;

bool mw_is_hex(const char *text) {
    size_t length = strlen(text);
    return length > 0 && length <= 64 && strspn(text, "0123456789abcdef") == length;
}

bool mw_repo_parse(const char *text, mw_repo *repo) {
    size_t owner = strspn(text, NAME_BYTES);
    if (!owner || text[owner] != '/' || text[0] == '.' || text[owner + 1] == '.')
        return false;
    int name = (int)strspn(text + owner + 1, NAME_BYTES);
    const char *rest = text + owner + 1 + name;
    if (!name || owner > 96 || name > 96 || (*rest && (*rest != ':' || !rest[1])) ||
        (name > 5 && !strncasecmp(rest - 5, ".gguf", 5)))
        return false;
    snprintf(repo->name, sizeof repo->name, "%.*s", (int)(rest - text), text);
    snprintf(repo->folder, sizeof repo->folder, "models--%.*s--%.*s", (int)owner, text, name,
             text + owner + 1);
    repo->quant = *rest ? rest + 1 : NULL;
    return true;
}

static mw_status find_root(mw_repo *repo) {
    const char *hub = mw_environment("HF_HUB_CACHE"), *home = mw_environment("HF_HOME");
    if (hub || home)
        return mw_path_format(&repo->root, repo->error, "%s%s", hub ? hub : home,
                              hub ? "" : "/hub");
    mw_path cache;
    MW_TRY(mw_cache_home(&cache, repo->error));
    return mw_path_format(&repo->root, repo->error, "%s/huggingface/hub", cache.text);
}

mw_status mw_repo_snapshot(const mw_repo *repo, const char *file, mw_path *path) {
    return mw_path_format(path, repo->error, "%s/%s/snapshots/%s%s%s", repo->root.text,
                          repo->folder, repo->commit, *file ? "/" : "", file);
}

/* ---- Choosing ---- */

static mw_status obtain(void *context, const char *file) {
    choosing *c = context;
    if (!json_object_get(c->files, file))
        return mw_fail(c->repo->error, MW_ERROR_FORMAT, "%s has no file %s", c->repo->name, file);
    return c->online ? mw_hub_download(c->repo, file) : MW_OK;
}

static bool names_quant(const char *path, const char *quant) {
    size_t length = strlen(quant);
    for (const char *at = path; *at; at++)
        if ((at == path || strchr("-./", at[-1])) && !strncasecmp(at, quant, length) &&
            (at[length] == '.' || at[length] == '-'))
            return true;
    return false;
}

/* The number of parts if this is the first of a split file, -1 for a later part, or else 0. */
static long split_parts(const char *path) {
    const size_t suffix = sizeof "-00001-of-00002.gguf" - 1;
    size_t length = strlen(path);
    if (length < suffix || strncmp(path + length - suffix + 6, "-of-", 4) != 0)
        return 0;
    return strncmp(path + length - suffix, "-00001", 6) ? -1 : strtol(path + length - 10, NULL, 10);
}

/* The first by name, so that the cache and the Hub agree. */
static const char *first_gguf(json_t *files, const char *quant) {
    const char *path, *first = NULL;
    json_t *value;
    json_object_foreach (files, path, value) {
        const char *type = strrchr(path, '.');
        if (type && !strcmp(type, ".gguf") && !strstr(path, "mmproj") && !strstr(path, "imatrix") &&
            !strstr(path, "draft") && split_parts(path) >= 0 &&
            (!quant || names_quant(path, quant)) && (!first || strcmp(path, first) < 0))
            first = path;
    }
    return first;
}

static mw_status obtain_gguf(choosing *c, mw_path *path) {
    mw_repo *repo = c->repo;
    const char *file = first_gguf(c->files, repo->quant ? repo->quant : "Q4_K_M");
    if (!file && !repo->quant && !(file = first_gguf(c->files, "Q8_0")))
        file = first_gguf(c->files, NULL);
    if (!file)
        return mw_fail(repo->error, MW_ERROR_FORMAT, "%s has no GGUF file for the quantization %s",
                       repo->name, repo->quant);
    MW_TRY(obtain(c, file));
    for (long part = 2, parts = split_parts(file); part <= parts; part++) {
        MW_TRY(mw_path_format(path, repo->error, "%.*s%05ld-of-%05ld.gguf", (int)strlen(file) - 19,
                              file, part, parts));
        MW_TRY(obtain(c, path->text));
    }
    return mw_repo_snapshot(repo, file, path);
}

/* The weights come last: a cache that has them has all the rest, and a model that cannot be
 * imported is refused before they are downloaded. */
static mw_status obtain_checkpoint(choosing *c, bool weights, mw_path *path) {
    static const char small[][32] = {"tokenizer_config.json", "generation_config.json",
                                     "chat_template.jinja", "model.safetensors.index.json",
                                     "tokenizer.json"};
    mw_repo *repo = c->repo;
    MW_TRY(obtain(c, "config.json"));
    for (size_t i = 0; i < MW_COUNT(small); i++)
        if (json_object_get(c->files, small[i]))
            MW_TRY(obtain(c, small[i]));
    MW_TRY(mw_repo_snapshot(repo, "", path));
    if (c->online && weights)
        MW_TRY(mw_import_check(path->text, repo->error));
    MW_TRY(obtain(c, "tokenizer.json"));
    if (!weights)
        return MW_OK;
    if (json_object_get(c->files, "model.safetensors"))
        return obtain(c, "model.safetensors");
    return mw_each_shard(path->text, obtain, c, repo->error);
}

static mw_status obtain_model(choosing *c, mw_path *path) {
    const char *precision = c->repo->options->precision, *quant = c->repo->quant;
    bool vocab_only = precision && !strcmp(precision, MW_VOCAB_ONLY);
    bool checkpoint = json_object_get(c->files, "model.safetensors") ||
                      json_object_get(c->files, "model.safetensors.index.json");
    if (!vocab_only && first_gguf(c->files, NULL) && (quant || !precision || !checkpoint))
        return obtain_gguf(c, path);
    if (quant && strcasecmp(quant, "q8_0") != 0 && strcasecmp(quant, "f16") != 0 &&
        strcasecmp(quant, "f32") != 0)
        return mw_fail(c->repo->error, MW_ERROR_FORMAT,
                       "%s has no GGUF files, and an import can be q8_0, f16 or f32, not %s",
                       c->repo->name, quant);
    return obtain_checkpoint(c, !vocab_only, path);
}

/* ---- The cache, and then the Hub ---- */

static void list_cached(const mw_repo *repo, const char *folder, int depth, json_t *files) {
    mw_path path, file;
    DIR *listing = mw_repo_snapshot(repo, folder, &path) == MW_OK ? opendir(path.text) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' ||
            mw_path_format(&file, NULL, "%s%s%s", folder, *folder ? "/" : "", entry->d_name) ||
            mw_repo_snapshot(repo, file.text, &path))
            continue;
        if (mw_file_size(path.text) >= 0)
            json_object_set_new(files, file.text, json_null());
        else if (depth < 4)
            list_cached(repo, file.text, depth + 1, files);
    }
    if (listing)
        closedir(listing);
}

static bool read_commit(mw_repo *repo, const char *ref) {
    mw_bytes text = {0};
    if (mw_read_text(ref, &text, NULL) == MW_OK) {
        text.at[strcspn(text.at, "\r\n")] = '\0';
        if (mw_is_hex(text.at))
            snprintf(repo->commit, sizeof repo->commit, "%s", text.at);
    }
    free(text.at);
    return *repo->commit;
}

static mw_status write_commit(const mw_repo *repo, const char *ref) {
    mw_path partial;
    MW_TRY(mw_make_parents(ref, repo->error));
    MW_TRY(mw_path_format(&partial, repo->error, "%s/%s/main.%llx", repo->root.text, repo->folder,
                          (unsigned long long)mw_random_seed()));
    FILE *file = fopen(partial.text, "wb");
    if (!file)
        return mw_file_failure(repo->error, "create", partial.text);
    fputs(repo->commit, file);
    mw_status status = mw_publish(file, partial.text, ref, repo->error);
    if (status != MW_OK)
        unlink(partial.text);
    return status;
}

static mw_status fetch(choosing *c, mw_path *path) {
    mw_repo *repo = c->repo;
    mw_path ref;
    MW_TRY(find_root(repo));
    MW_TRY(mw_path_format(&ref, repo->error, "%s/%s/refs/main", repo->root.text, repo->folder));
    if (read_commit(repo, ref.text)) {
        list_cached(repo, "", 0, c->files);
        if (obtain_model(c, path) == MW_OK)
            return MW_OK;
    }
    const char *offline = mw_environment("HF_HUB_OFFLINE");
    if (offline && strchr("1tTyY", *offline))
        return mw_fail(repo->error, MW_ERROR_NETWORK,
                       "%s is not in the cache, and HF_HUB_OFFLINE is set", repo->name);
    c->online = true;
    *repo->commit = '\0';
    json_object_clear(c->files);
    MW_TRY(mw_hub_list(repo, c->files));
    MW_TRY(obtain_model(c, path));
    return write_commit(repo, ref.text);
}

mw_status mw_repo_fetch(mw_repo *repo, mw_path *path) {
    choosing c = {repo, json_object(), false};
    MW_ALLOCATED(c.files, repo->error);
    mw_status status = fetch(&c, path);
    json_decref(c.files);
    return status;
}

#ifndef MW_WITH_CURL
mw_status mw_hub_list(const mw_repo *repo, json_t *files) {
    (void)files;
    return mw_fail(repo->error, MW_ERROR_UNSUPPORTED,
                   "%s is not in the cache, and this midword was built without libcurl",
                   repo->name);
}

mw_status mw_hub_download(mw_repo *repo, const char *file) {
    (void)file;
    return mw_hub_list(repo, NULL);
}
#endif
