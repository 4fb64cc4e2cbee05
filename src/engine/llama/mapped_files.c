#include "engine/llama/mapped_files.h"

#include <fcntl.h>
#include <llama.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hub/files.h"
#include "import/gguf_file.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static uint64_t stamp_of(int descriptor) {
    struct stat about = {0};
    fstat(descriptor, &about);
    return mw_mix(mw_mix((uint64_t)about.st_size, (uint64_t)about.st_mtim.tv_sec),
                  (uint64_t)about.st_mtim.tv_nsec);
}

static mw_status watch(mw_mapped_files *files, const char *path, mw_error *error) {
    MW_ALLOCATED(MW_RESERVE(files, files->count + 1), error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return mw_file_failure(error, "read", path);
    files->at[files->count++] = (mw_mapped_file){strdup(path), descriptor, stamp_of(descriptor)};
    MW_ALLOCATED(files->at[files->count - 1].path, error);
    return MW_OK;
}

mw_status mw_watch_mapped_files(mw_mapped_files *files, const char *path,
                                const struct gguf_context *header, mw_error *error) {
    int count = mw_gguf_part_count(header);
    mw_path prefix, part;
    MW_TRY(watch(files, path, error));
    if (count < 2 || !llama_split_prefix(prefix.text, sizeof prefix.text, path, 0, count))
        return MW_OK;
    for (int i = 1; i < count; i++) {
        llama_split_path(part.text, sizeof part.text, prefix.text, i, count);
        MW_TRY(watch(files, part.text, error));
    }
    return MW_OK;
}

mw_status mw_check_mapped_files(const mw_mapped_files *files, mw_error *error) {
    for (size_t i = 0; i < files->count; i++)
        if (stamp_of(files->at[i].descriptor) != files->at[i].stamp)
            return mw_fail(error, MW_ERROR_ENGINE,
                           "%s was changed while it was in use; load the model again",
                           files->at[i].path);
    return MW_OK;
}

void mw_release_mapped_files(mw_mapped_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        close(files->at[i].descriptor);
        free(files->at[i].path);
    }
    free(files->at);
}
