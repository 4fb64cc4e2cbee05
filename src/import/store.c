/* The folder of imports: one file for each source revision, precision and importer version. */
#include "import/import.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hub/environment.h"
#include "import/gguf_file.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = mw_mix(hash, (unsigned char)*text);
    return hash;
}

/* A folder has no commit, so its place and its files' sizes and times stand in for one. */
static mw_status folder_revision(const char *folder, uint64_t *revision, mw_error *error) {
    DIR *listing = opendir(folder);
    if (!listing)
        return mw_file_failure(error, "read", folder);
    *revision = hash_text(0, folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *type = strrchr(entry->d_name, '.');
        struct stat file;
        if (!type ||
            (strcmp(type, ".json") != 0 && strcmp(type, ".safetensors") != 0 &&
             strcmp(type, ".jinja") != 0) ||
            fstatat(dirfd(listing), entry->d_name, &file, 0) != 0)
            continue;
        uint64_t hash = mw_mix(hash_text(0, entry->d_name), (uint64_t)file.st_size);
        *revision +=
            mw_mix(mw_mix(hash, (uint64_t)file.st_mtim.tv_sec), (uint64_t)file.st_mtim.tv_nsec);
    }
    closedir(listing);
    return MW_OK;
}

mw_status mw_source_of_folder(const char *folder, mw_source *source, mw_error *error) {
    uint64_t hash = 0;
    if (!realpath(folder, source->name.text))
        return mw_file_failure(error, "read", folder);
    MW_TRY(folder_revision(source->name.text, &hash, error));
    snprintf(source->revision, sizeof source->revision, "%016" PRIx64, hash);
    return MW_OK;
}

mw_source mw_source_of_repo(const char *name, const char *commit) {
    mw_source source;
    snprintf(source.name.text, sizeof source.name.text, "%s", name);
    snprintf(source.revision, sizeof source.revision, "%.16s", commit);
    return source;
}

static const char *short_name(const mw_source *source) {
    const char *slash = strrchr(source->name.text, '/');
    return slash ? slash + 1 : source->name.text;
}

static mw_status import_path(const mw_source *source, const char *precision, mw_path *path,
                             mw_error *error) {
    mw_path home;
    MW_TRY(mw_own_cache(&home, error));
    return mw_path_format(path, error, "%s/%.100s-%s-%s-v%d.gguf", home.text, short_name(source),
                          source->revision, precision, MW_IMPORTER_VERSION);
}

bool mw_import_is_ready(const mw_source *source, const char *precision, mw_path *path) {
    return import_path(source, precision, path, NULL) == MW_OK &&
           mw_gguf_check(path->text, NULL) == MW_OK;
}

static mw_status write_whole(const char *folder, const mw_source *source,
                             const mw_model_options *options, const char *path, mw_error *error) {
    mw_path partial;
    MW_TRY(mw_path_format(&partial, error, "%s.partial", path));
    FILE *file = fopen(partial.text, "wb");
    if (!file)
        return mw_file_failure(error, "create", partial.text);
    mw_status status =
        mw_import_write(folder, source->name.text, options, file, partial.text, error);
    if (status == MW_OK)
        status = mw_publish(file, partial.text, path, error);
    else
        fclose(file);
    if (status != MW_OK)
        unlink(partial.text);
    return status;
}

static mw_status publish_mix(const char *plain, const char *partial, const char *path,
                             const mw_model_options *options, mw_error *error) {
    MW_TRY(mw_import_mix(plain, partial, options, error));
    FILE *file = fopen(partial, "ab");
    return file ? mw_publish(file, partial, path, error) : mw_file_failure(error, "open", partial);
}

static mw_status write_import(const char *folder, const mw_source *source,
                              const mw_model_options *options, const char *path, mw_error *error) {
    mw_path plain, partial;
    if (strcmp(options->precision, MW_MIXED_PRECISION) != 0)
        return write_whole(folder, source, options, path, error);
    MW_TRY(mw_path_format(&plain, error, "%s.f16", path));
    MW_TRY(mw_path_format(&partial, error, "%s.partial", path));
    MW_TRY(write_whole(folder, source, options, plain.text, error));
    mw_status status = publish_mix(plain.text, partial.text, path, options, error);
    unlink(plain.text);
    unlink(partial.text);
    return status;
}

mw_status mw_import(const char *folder, const mw_source *source, const mw_model_options *options,
                    mw_path *path, mw_error *error) {
    if (mw_import_is_ready(source, options->precision, path))
        return MW_OK;
    mw_path lock_path;
    int lock;
    MW_TRY(import_path(source, options->precision, path, error));
    MW_TRY(mw_path_format(&lock_path, error, "%s.lock", path->text));
    MW_TRY(mw_lock(lock_path.text, &lock, error));
    /* Whoever held the lock may have done the work. */
    mw_status status = mw_import_is_ready(source, options->precision, path)
                           ? MW_OK
                           : write_import(folder, source, options, path->text, error);
    close(lock);
    return status;
}

/* ---- Earlier imports ---- */

/* Moves what follows the name's last hyphen into `part`. */
static bool cut_last_part(char *name, char *part, size_t room) {
    char *hyphen = strrchr(name, '-');
    if (!hyphen || strlen(hyphen + 1) >= room)
        return false;
    memcpy(part, hyphen + 1, strlen(hyphen + 1) + 1);
    *hyphen = '\0';
    return true;
}

static bool parse_name(char *name, mw_stored_import *stored) {
    char version[16], *end;
    if (!cut_last_part(name, version, sizeof version) || version[0] != 'v')
        return false;
    stored->version = strtol(version + 1, &end, 10);
    if (strcmp(end, ".gguf") != 0 ||
        !cut_last_part(name, stored->precision, sizeof stored->precision) ||
        !cut_last_part(name, stored->revision, sizeof stored->revision))
        return false;
    snprintf(stored->model, sizeof stored->model, "%.100s", name);
    return true;
}

mw_status mw_each_import(void (*visit)(void *user, const mw_stored_import *stored), void *user,
                         mw_error *error) {
    mw_path home;
    struct dirent **entries = NULL;
    MW_TRY(mw_own_cache(&home, error));
    int count = mw_is_folder(home.text) ? scandir(home.text, &entries, NULL, alphasort) : 0;
    if (count < 0)
        return mw_file_failure(error, "read", home.text);
    for (int i = 0; i < count; i++) {
        mw_stored_import stored;
        if (mw_path_format(&stored.path, NULL, "%s/%s", home.text, entries[i]->d_name) == MW_OK &&
            parse_name(entries[i]->d_name, &stored))
            visit(user, &stored);
        free(entries[i]);
    }
    free(entries);
    return MW_OK;
}

typedef struct {
    const mw_source *source;
    const char *precision;
    mw_path *path;
    double newest;
} search;

/* A file's name leaves out the owner, and the first importer wrote that nowhere else. Only the
 * commit in its name then tells whose model it is. */
static bool is_of(const mw_source *source, const char *path) {
    struct gguf_context *header;
    if (mw_gguf_read_header(path, &header, NULL) != MW_OK)
        return false;
    const char *named = mw_gguf_text(header, MW_KEY_SOURCE);
    bool is_own = *named ? !strcmp(named, source->name.text) : *source->revision != '\0';
    gguf_free(header);
    return is_own;
}

static void consider(void *user, const mw_stored_import *stored) {
    search *s = user;
    struct stat file;
    if (strcmp(stored->model, short_name(s->source)) != 0 ||
        strcmp(stored->precision, s->precision) != 0 ||
        (*s->source->revision && strcmp(stored->revision, s->source->revision) != 0) ||
        stat(stored->path.text, &file) != 0)
        return;
    if ((double)file.st_mtim.tv_sec >= s->newest && is_of(s->source, stored->path.text)) {
        s->newest = (double)file.st_mtim.tv_sec;
        *s->path = stored->path;
    }
}

bool mw_import_find_any(const mw_source *source, const char *precision, mw_path *path) {
    search s = {source, precision, path, -INFINITY};
    return mw_each_import(consider, &s, NULL) == MW_OK && isfinite(s.newest);
}
