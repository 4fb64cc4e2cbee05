/* The folder of imports: one file for each source revision, precision and importer version. */
#include "hub/import.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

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

static mw_status import_path(const char *folder, const char *name, const char *revision,
                             const char *precision, mw_path *path, mw_error *error) {
    mw_path home, real;
    char made_revision[17];
    if (!revision) {
        uint64_t hash = 0;
        if (!realpath(folder, real.text))
            return mw_file_failure(error, "read", folder);
        MW_TRY(folder_revision(real.text, &hash, error));
        snprintf(made_revision, sizeof made_revision, "%016" PRIx64, hash);
        revision = made_revision;
        name = real.text;
    }
    const char *slash = strrchr(name, '/');
    MW_TRY(mw_cache_home(&home, error));
    return mw_path_format(path, error, "%s/midword/%.100s-%.16s-%s-v%d.gguf", home.text,
                          slash ? slash + 1 : name, revision, precision, MW_IMPORTER_VERSION);
}

static mw_status write_whole(const char *folder, const mw_model_options *options, const char *path,
                             mw_error *error) {
    mw_path partial;
    MW_TRY(mw_path_format(&partial, error, "%s.partial", path));
    FILE *file = fopen(partial.text, "wb");
    if (!file)
        return mw_file_failure(error, "create", partial.text);
    mw_status status = mw_import_write(folder, options, file, partial.text, error);
    if (status == MW_OK)
        status = mw_publish(file, partial.text, path, error);
    else
        fclose(file);
    if (status != MW_OK)
        unlink(partial.text);
    return status;
}

mw_status mw_import(const char *folder, const char *name, const char *revision,
                    const mw_model_options *options, mw_path *path, mw_error *error) {
    MW_TRY(import_path(folder, name, revision, options->precision, path, error));
    if (mw_file_size(path->text) >= 0)
        return MW_OK;
    mw_path lock_path;
    int lock;
    MW_TRY(mw_path_format(&lock_path, error, "%s.lock", path->text));
    MW_TRY(mw_lock(lock_path.text, &lock, error));
    /* Whoever held the lock may have done the work. */
    mw_status status =
        mw_file_size(path->text) >= 0 ? MW_OK : write_whole(folder, options, path->text, error);
    close(lock);
    return status;
}
