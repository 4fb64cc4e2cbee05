/* A model's weights are mapped from its files. So one that is written to in place changes under the
 * model, and one that is cut short ends the process. A file that is replaced or deleted does not.
 */
#ifndef MW_MAPPED_FILES_H
#define MW_MAPPED_FILES_H

#include <gguf.h>

#include "base/base.h"

typedef struct {
    char *path;
    int descriptor;
    uint64_t stamp; /* of its size, and the time when it was last written */
} mw_mapped_file;
typedef MW_ARRAY(mw_mapped_file) mw_mapped_files;

/* Notes how the file and its other parts are now. The caller releases them either way. */
mw_status mw_watch_mapped_files(mw_mapped_files *files, const char *path,
                                const struct gguf_context *header, mw_error *error);
/* Fails if one has changed. Any thread may ask. */
mw_status mw_check_mapped_files(const mw_mapped_files *files, mw_error *error);
void mw_release_mapped_files(mw_mapped_files *files);

#endif
