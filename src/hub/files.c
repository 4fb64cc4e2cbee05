#include "hub/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text/utf8.h"

enum {
    MAX_TEXT_BYTES = 128 << 20
};

mw_status mw_path_format(mw_path *path, mw_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path->text)
        return mw_fail(error, MW_ERROR_LIMIT, "a path is too long: %.80s...", path->text);
    return MW_OK;
}

const char *mw_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

mw_status mw_file_failure(mw_error *error, const char *action, const char *path) {
    return mw_fail(error, MW_ERROR_IO, "cannot %s %.380s: %s", action, path, strerror(errno));
}

int64_t mw_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (int64_t)status.st_size : -1;
}

bool mw_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

mw_status mw_make_parents(const char *path, mw_error *error) {
    mw_path parent;
    MW_TRY(mw_path_format(&parent, error, "%s", path));
    for (char *slash = strchr(parent.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!mw_is_folder(parent.text) && mkdir(parent.text, 0777) != 0 && errno != EEXIST)
            return mw_file_failure(error, "create", parent.text);
        *slash = '/';
    }
    return MW_OK;
}

mw_status mw_lock(const char *path, int *descriptor, mw_error *error) {
    MW_TRY(mw_make_parents(path, error));
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*descriptor < 0)
        return mw_file_failure(error, "create", path);
    while (flock(*descriptor, LOCK_EX) != 0)
        if (errno != EINTR) {
            mw_status status = mw_file_failure(error, "lock", path);
            close(*descriptor);
            return status;
        }
    return MW_OK;
}

mw_status mw_publish(FILE *file, const char *partial, const char *path, mw_error *error) {
    mw_status status = MW_OK;
    if (fflush(file) != 0 || fsync(fileno(file)) != 0)
        status = mw_file_failure(error, "write", partial);
    if (fclose(file) != 0 && status == MW_OK)
        status = mw_file_failure(error, "write", partial);
    if (status == MW_OK && rename(partial, path) != 0)
        status = mw_file_failure(error, "create", path);
    return status;
}

mw_status mw_write_text(const char *path, const char *text, mw_error *error) {
    mw_path partial;
    MW_TRY(mw_make_parents(path, error));
    MW_TRY(mw_path_format(&partial, error, "%s.%llx", path, (unsigned long long)mw_random_seed()));
    FILE *file = fopen(partial.text, "wb");
    if (!file)
        return mw_file_failure(error, "create", partial.text);
    fputs(text, file);
    mw_status status = mw_publish(file, partial.text, path, error);
    if (status != MW_OK)
        unlink(partial.text);
    return status;
}

mw_status mw_read_text(const char *path, mw_bytes *text, mw_error *error) {
    int64_t size = mw_file_size(path);
    if (size > MAX_TEXT_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "%s is larger than %d MiB", path,
                       MAX_TEXT_BYTES >> 20);
    MW_ALLOCATED(MW_RESERVE(text, (size_t)MW_MAX(size, 0) + 1), error);
    FILE *file = fopen(path, "rb");
    if (!file)
        return mw_file_failure(error, "read", path);
    text->count = fread(text->at, 1, (size_t)MW_MAX(size, 0), file);
    mw_status status = ferror(file) ? mw_file_failure(error, "read", path) : MW_OK;
    fclose(file);
    mw_utf8_drop_mark(text);
    return status;
}
