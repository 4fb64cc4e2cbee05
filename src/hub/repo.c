#include "hub/repo.h"

#include <dirent.h>
#include <strings.h>

#include "hub/environment.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

bool mw_is_hex(const char *text) {
    size_t length = strlen(text);
    return length > 0 && length <= 64 && strspn(text, "0123456789abcdef") == length;
}

static bool skip(const char **text, const char *start) {
    bool is_there = !strncasecmp(*text, start, strlen(start));
    *text += is_there ? strlen(start) : 0;
    return is_there;
}

mw_status mw_repo_name_of(const char *text, mw_path *name, mw_error *error) {
    const char *at = text;
    if (!skip(&at, "https://"))
        skip(&at, "http://");
    skip(&at, "www.");
    if (!skip(&at, "hf.co/") && !skip(&at, "huggingface.co/"))
        return mw_path_format(name, error, "%s", text);
    size_t owner = strcspn(at, "/");
    int length = (int)(at[owner] ? owner + 1 + strcspn(at + owner + 1, "/?#") : owner);
    const char *rest = at + length;
    if (skip(&rest, "/blob/main/") || skip(&rest, "/resolve/main/")) {
        int file = (int)strcspn(rest, "?#") - (int)strlen(".gguf");
        if (file > 0 && !strncmp(rest + file, ".gguf", strlen(".gguf")))
            return mw_path_format(name, error, "%.*s:%.*s", length, at, file, rest);
    }
    skip(&rest, "/tree/main");
    skip(&rest, "/");
    if (*rest && !strchr("?#", *rest))
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "%s is no model's main branch or GGUF file; name it as owner/repo[:quant]",
                       text);
    return mw_path_format(name, error, "%.*s", length, at);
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

mw_status mw_repo_snapshot(const mw_repo *repo, const char *file, mw_path *path) {
    return mw_path_format(path, repo->error, "%s/%s/snapshots/%s%s%s", repo->root.text,
                          repo->folder, repo->commit, *file ? "/" : "", file);
}

/* A link whose blob is gone counts too, so that the file is missed. */
static void list_cached(const mw_repo *repo, const char *folder, int depth, json_t *files) {
    mw_path path, file;
    DIR *listing = mw_repo_snapshot(repo, folder, &path) == MW_OK ? opendir(path.text) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' ||
            mw_path_format(&file, NULL, "%s%s%s", folder, *folder ? "/" : "", entry->d_name) ||
            mw_repo_snapshot(repo, file.text, &path))
            continue;
        if (!mw_is_folder(path.text))
            json_object_set_new(files, file.text, json_null());
        else if (depth < 4)
            list_cached(repo, file.text, depth + 1, files);
    }
    if (listing)
        closedir(listing);
}

void mw_repo_list_cached(const mw_repo *repo, json_t *files) {
    list_cached(repo, "", 0, files);
}

static mw_status ref_path(const mw_repo *repo, mw_path *path) {
    return mw_path_format(path, repo->error, "%s/%s/refs/main", repo->root.text, repo->folder);
}

bool mw_repo_read_commit(mw_repo *repo) {
    mw_bytes text = {0};
    mw_path ref;
    *repo->commit = '\0';
    if (mw_hub_cache(&repo->root, NULL) == MW_OK && ref_path(repo, &ref) == MW_OK &&
        mw_read_text(ref.text, &text, NULL) == MW_OK) {
        text.at[strcspn(text.at, "\r\n")] = '\0';
        if (mw_is_hex(text.at))
            snprintf(repo->commit, sizeof repo->commit, "%s", text.at);
    }
    free(text.at);
    return *repo->commit;
}

/* In our own folder, since the shared cache has no place for it. */
static mw_status listing_path(const mw_repo *repo, mw_path *path) {
    mw_path own;
    MW_TRY(mw_own_cache(&own, NULL));
    return mw_path_format(path, NULL, "%s/listings/%s-%s.json", own.text, repo->folder,
                          repo->commit);
}

bool mw_repo_list_remembered(const mw_repo *repo, json_t *files) {
    mw_path path;
    json_t *listed = listing_path(repo, &path) == MW_OK ? json_load_file(path.text, 0, NULL) : NULL;
    bool known = json_object_update(files, listed) == 0;
    json_decref(listed);
    return known;
}

mw_status mw_repo_remember(const mw_repo *repo, const json_t *files) {
    mw_path path;
    char *text = json_dumps(files, JSON_COMPACT);
    if (text && listing_path(repo, &path) == MW_OK) /* without it, the Hub is asked again */
        mw_write_text(path.text, text, NULL);
    free(text);
    MW_TRY(ref_path(repo, &path));
    return mw_write_text(path.text, repo->commit, repo->error);
}
