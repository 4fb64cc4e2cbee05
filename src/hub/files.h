/* Paths, and files that appear whole or not at all. */
#ifndef MW_FILES_H
#define MW_FILES_H

#include <stdio.h>

#include "base/base.h"

typedef struct {
    char text[4096];
} mw_path;

__attribute__((format(printf, 3, 4))) mw_status mw_path_format(mw_path *path, mw_error *error,
                                                               const char *format, ...);
/* NULL if it is unset or empty. */
const char *mw_environment(const char *name);

/* Names the action, the path and errno's cause. */
mw_status mw_file_failure(mw_error *error, const char *action, const char *path);
/* -1 unless it is a regular file. */
int64_t mw_file_size(const char *path);
bool mw_is_folder(const char *path);
mw_status mw_make_parents(const char *path, mw_error *error);
/* Waits for the lock, which closing the descriptor releases, as does the process's death. */
mw_status mw_lock(const char *path, int *descriptor, mw_error *error);
/* Closes `file`, which is `partial`, and renames it once it is safely on disk. */
mw_status mw_publish(FILE *file, const char *partial, const char *path, mw_error *error);
mw_status mw_write_text(const char *path, const char *text, mw_error *error);

/* A text file, less any byte-order mark, and followed by a zero. The caller frees it either way. */
mw_status mw_read_text(const char *path, mw_bytes *text, mw_error *error);

#endif
