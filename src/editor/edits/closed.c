#include "editor/edits/closed.h"

#include "base/limits.h"
#include "text/secrets.h"

enum {
    MOST_READ = 32 /* for one search, which must not keep a key waiting */
};

static bool is_open(const mw_buffers *open, const char *name) {
    for (size_t i = 0; i < open->all.count; i++)
        if (!strcmp(open->all.at[i]->name, name))
            return true;
    return false;
}

/* The file may have changed since the project took it, so it is judged again. */
static mw_buffer *read_file(mw_closed_files *files, const char *name) {
    const mw_folders *folders = files->workspace->folders;
    mw_path path;
    mw_bytes text = {0};
    mw_buffer *buffer = NULL;
    if (mw_folders_path(folders, name, &path) && !mw_folders_leave_out(folders, name) &&
        mw_file_size(path.text) <= MW_MAX_FILE_BYTES &&
        mw_read_text(path.text, &text, NULL) == MW_OK && !mw_is_secret_text(mw_text_of(text)))
        buffer = mw_buffers_open(&files->read,
                                 (mw_opened){path.text, path.text, .text = mw_text_of(text)});
    if (buffer)
        buffer->is_closed = true;
    free(text.at);
    return buffer;
}

mw_buffer *mw_read_closed_file(mw_closed_files *files, mw_text name, size_t *position) {
    const mw_project *project = files->workspace->indexer ? files->workspace->project : NULL;
    uint32_t id = project ? mw_names_find(&project->names, name) : UINT32_MAX;
    while (id != UINT32_MAX && *position < project->files.count &&
           files->read.all.count < MOST_READ) {
        const mw_project_file *file = &project->files.at[(*position)++];
        if (!mw_file_holds(file, id) || is_open(files->open, file->name))
            continue;
        mw_buffer *buffer = read_file(files, file->name);
        if (buffer)
            return buffer;
    }
    return NULL;
}
