/* Decides which of a repository's files make the model. The same code reads the cache first, and
 * then the Hub's listing. */
#include "hub/repo.h"

#include <strings.h>

#include "hub/environment.h"
#include "hub/shards.h"

typedef struct {
    mw_repo *repo;
    json_t *files; /* paths as keys */
    bool online;
    bool second_best; /* a GGUF file was taken that the Hub may have a better one for */
} choosing;

/* ---- Choosing ---- */

static mw_status obtain(void *context, const char *file) {
    choosing *c = context;
    if (!json_object_get(c->files, file))
        return mw_fail(c->repo->error, MW_ERROR_FORMAT, "%s has no file %s", c->repo->name, file);
    if (c->online)
        return mw_hub_download(c->repo, file);
    mw_path path;
    MW_TRY(mw_repo_snapshot(c->repo, file, &path));
    if (mw_file_size(path.text) < 0 || (c->repo->verifies && !mw_hub_is_intact(path.text)))
        return mw_fail(c->repo->error, MW_ERROR_FORMAT, "%s is missing or damaged", file);
    return MW_OK;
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

/* llama.cpp's rule for the files that only go with a model: projectors and drafts. */
static bool is_model(const char *path) {
    static const char *const others[] = {"mmproj",  "imatrix", "mtp-",
                                         "dflash-", "eagle3-", "dspark-"};
    const char *type = strrchr(path, '.'), *name = strrchr(path, '/');
    for (size_t i = 0; i < MW_COUNT(others); i++)
        if (strstr(name ? name : path, others[i]))
            return false;
    return type && !strcmp(type, ".gguf");
}

/* The first by name, so that the cache and the Hub agree. */
static const char *first_gguf(json_t *files, const char *quant) {
    const char *path, *first = NULL;
    json_t *value;
    json_object_foreach (files, path, value) {
        if (is_model(path) && split_parts(path) >= 0 && (!quant || names_quant(path, quant)) &&
            (!first || strcmp(path, first) < 0))
            first = path;
    }
    return first;
}

const char *mw_usual_gguf(json_t *files) {
    const char *file = first_gguf(files, "Q4_K_M");
    if (!file)
        file = first_gguf(files, "Q8_0");
    return file ? file : first_gguf(files, NULL);
}

void mw_name_first_part(mw_path *path) {
    if (split_parts(path->text) < 0)
        memcpy(path->text + strlen(path->text) - strlen("00001-of-00002.gguf"), "00001", 5);
}

static mw_status obtain_gguf(choosing *c, mw_path *path) {
    mw_repo *repo = c->repo;
    const char *file = repo->quant ? first_gguf(c->files, repo->quant) : mw_usual_gguf(c->files);
    c->second_best = !first_gguf(c->files, repo->quant ? repo->quant : "Q4_K_M");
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
        MW_TRY(repo->check_small_files(path->text, repo->error));
    MW_TRY(obtain(c, "tokenizer.json"));
    if (!weights)
        return MW_OK;
    if (json_object_get(c->files, "model.safetensors"))
        return obtain(c, "model.safetensors");
    return mw_each_shard(path->text, obtain, c, repo->error);
}

static mw_status obtain_model(choosing *c, mw_path *path) {
    const mw_repo *repo = c->repo;
    bool checkpoint = json_object_get(c->files, "model.safetensors") ||
                      json_object_get(c->files, "model.safetensors.index.json");
    if (!repo->tokenizer_only && first_gguf(c->files, NULL) &&
        !(checkpoint && repo->prefers_checkpoint))
        return obtain_gguf(c, path);
    if (!repo->importable)
        return mw_fail(repo->error, MW_ERROR_FORMAT,
                       "%s has no GGUF files, and %s is not a precision that it can be imported at",
                       repo->name, repo->quant);
    return obtain_checkpoint(c, !repo->tokenizer_only, path);
}

/* ---- The cache, and then the Hub ---- */

static mw_status fetch_online(choosing *c, mw_path *path) {
    mw_repo *repo = c->repo;
    c->online = true;
    *repo->commit = '\0';
    json_object_clear(c->files);
    MW_TRY(mw_hub_list(repo, c->files));
    MW_TRY(obtain_model(c, path));
    repo->verifies = true;
    return mw_repo_remember(repo, c->files);
}

typedef enum {
    MISSING,
    WILL_DO, /* if the Hub cannot be asked for the model that the name means */
    SETTLED
} cached_model;

static cached_model find_cached(choosing *c, mw_path *path) {
    if (!mw_repo_read_commit(c->repo))
        return MISSING;
    bool listed = mw_repo_list_remembered(c->repo, c->files);
    if (listed && obtain_model(c, path) == MW_OK)
        return SETTLED;
    json_object_clear(c->files);
    mw_repo_list_cached(c->repo, c->files);
    /* A checkpoint that lacks a listed file would be another model. */
    if ((listed && !first_gguf(c->files, NULL)) || obtain_model(c, path) != MW_OK)
        return MISSING;
    return listed || c->second_best ? WILL_DO : SETTLED;
}

static mw_status refuse_offline(mw_repo *repo) {
    repo->unreachable = true;
    if (*repo->commit && repo->error)
        return mw_fail(repo->error, MW_ERROR_NETWORK,
                       "%s is not in the cache whole, and HF_HUB_OFFLINE is set: %s", repo->name,
                       repo->error->message);
    return mw_fail(repo->error, MW_ERROR_NETWORK,
                   "%s is not in the cache, and HF_HUB_OFFLINE is set", repo->name);
}

static mw_status fetch(choosing *c, mw_path *path) {
    mw_repo *repo = c->repo;
    mw_path cached;
    MW_TRY(mw_hub_cache(&repo->root, repo->error));
    cached_model found = find_cached(c, &cached);
    if (found != SETTLED) {
        mw_status status = mw_hub_is_offline() ? refuse_offline(repo) : fetch_online(c, path);
        if (status == MW_OK || found == MISSING || !repo->unreachable)
            return status;
        mw_repo_read_commit(repo);
    }
    *path = cached;
    return MW_OK;
}

mw_status mw_repo_fetch(mw_repo *repo, mw_path *path) {
    choosing c = {.repo = repo, .files = json_object()};
    MW_ALLOCATED(c.files, repo->error);
    mw_status status = fetch(&c, path);
    json_decref(c.files);
    return status;
}
