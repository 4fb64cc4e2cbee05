#include "editor/workspace.h"

#include "text/secrets.h"

bool mw_workspace_set_root(mw_workspace *workspace, const char *path, bool is_there) {
    mw_text given = {path, strlen(path) + 1}; /* with its zero */
    mw_strings roots = {0};
    bool has_room = true;
    for (size_t i = 0; has_room && i < workspace->roots.ends.count; i++) {
        mw_text root = mw_string_at(&workspace->roots, i);
        if (!mw_same_text(root, given))
            has_room = mw_strings_add(&roots, root);
    }
    if (has_room && is_there)
        has_room = mw_strings_add(&roots, given);
    mw_strings_release(&workspace->roots);
    workspace->roots = roots;
    return has_room;
}

void mw_workspace_name(const mw_workspace *workspace, mw_buffer *buffer) {
    if (buffer->path && workspace->folders)
        buffer->name = mw_folders_name(workspace->folders, buffer->path);
    else if (buffer->path)
        buffer->name = buffer->path;
}

static void name_all(const mw_workspace *workspace, mw_buffers *buffers) {
    for (size_t i = 0; i < buffers->all.count; i++) {
        mw_workspace_name(workspace, buffers->all.at[i]);
        buffers->all.at[i]->is_indexed = false;
    }
}

/* ---- Starting and stopping ---- */

/* One that cannot be added harms no other. The failure is the first one's. */
static mw_status add_roots(mw_workspace *workspace, mw_error *error) {
    mw_status first = MW_OK;
    for (size_t i = 0; i < workspace->roots.ends.count; i++) {
        const char *path = mw_string_at(&workspace->roots, i).bytes;
        mw_status status = mw_folders_add(workspace->folders, path, first == MW_OK ? error : NULL);
        if (first == MW_OK)
            first = status;
    }
    return first;
}

static mw_status find_folders(mw_workspace *workspace, mw_buffers *buffers, mw_error *error) {
    MW_TRY(mw_folders_new(workspace->project, workspace->exclude.at, &workspace->folders, error));
    mw_status status = add_roots(workspace, error);
    name_all(workspace, buffers);
    return status;
}

mw_status mw_workspace_start(mw_workspace *workspace, const mw_vocab *vocab, mw_buffers *buffers,
                             mw_error *error) {
    MW_TRY(mw_project_new(vocab, &workspace->project, error));
    if (workspace->is_in_memory)
        return MW_OK;
    mw_status status = find_folders(workspace, buffers, error);
    if (workspace->is_off) /* the folders only shorten the files' names then */
        return MW_OK;
    if (!workspace->folders)
        return status;
    MW_TRY(mw_indexer_start(workspace->project, &workspace->indexer, error));
    size_t count = buffers->all.count;
    mw_indexer_look(workspace->indexer, count ? buffers->all.at[count - 1]->name : NULL, true);
    mw_workspace_update(workspace, buffers, NULL);
    return status;
}

void mw_workspace_stop(mw_workspace *workspace, mw_buffers *buffers) {
    mw_indexer_stop(workspace->indexer);
    mw_project_free(workspace->project);
    workspace->indexer = NULL;
    workspace->folders = NULL;
    workspace->project = NULL;
    name_all(workspace, buffers);
}

void mw_workspace_release(mw_workspace *workspace) {
    mw_strings_release(&workspace->roots);
    free(workspace->exclude.at);
}

/* ---- What files may give each other ---- */

static bool files_help_each_other(const mw_workspace *workspace) {
    return workspace->indexer || (workspace->is_in_memory && !workspace->is_off);
}

mw_project *mw_workspace_project(const mw_workspace *workspace) {
    return files_help_each_other(workspace) ? workspace->project : NULL;
}

static const char *why_left_out(const mw_workspace *workspace, const mw_buffer *buffer) {
    const mw_folders *folders = workspace->folders;
    const char *by_name = "its name is that of a file of secrets, or of one that tools make";
    if (!buffer->path)
        return "it has not been saved as a file";
    if (workspace->is_in_memory)
        return mw_is_left_out_by_name(buffer->path) ? by_name : NULL;
    if (!folders)
        return "the workspace's folders have not been read";
    if (!mw_folders_leave_out(folders, buffer->path))
        return NULL;
    if (mw_folders_root_of(folders, buffer->path) == folders->roots.count)
        return "it lies outside the workspace's folders";
    return mw_is_left_out_by_name(buffer->name) ? by_name : "git ignores it, or it is excluded";
}

const char *mw_workspace_why_private(const mw_workspace *workspace, const mw_buffer *buffer) {
    const char *cause = why_left_out(workspace, buffer);
    if (cause)
        return cause;
    if (mw_is_secret_text(mw_buffer_text(buffer)))
        return "it holds a private key";
    return mw_is_generated(mw_buffer_text(buffer)) ? "it seems to be generated" : NULL;
}

mw_buffer_list mw_workspace_neighbours(const mw_workspace *workspace, const mw_buffers *buffers,
                                       const mw_buffer *current, bool all) {
    mw_buffer_list found = {0};
    for (size_t i = 0; i < buffers->all.count; i++) {
        mw_buffer *buffer = buffers->all.at[i];
        bool is_wanted = files_help_each_other(workspace) && (all || buffer->recent.written.count);
        if (buffer != current && !is_wanted)
            continue;
        buffer->is_private = mw_workspace_why_private(workspace, buffer) != NULL;
        if (!MW_PUSH(&found, buffer))
            break;
    }
    return found;
}

/* ---- Keeping the project current ---- */

static void index_buffer(mw_workspace *workspace, const mw_buffer *buffer) {
    mw_text text = mw_buffer_text(buffer);
    if (workspace->indexer)
        mw_indexer_open(workspace->indexer, buffer->name, text);
    else if (!why_left_out(workspace, buffer)) /* a file that it refuses is simply not there */
        mw_project_set_file(workspace->project, buffer->name, text.bytes, text.length, NULL);
}

/* A file's own copy is left out of its suggestions, so that need not follow each key. */
void mw_workspace_update(mw_workspace *workspace, mw_buffers *buffers, const mw_buffer *current) {
    if (!mw_workspace_project(workspace))
        return;
    for (size_t i = 0; i < buffers->all.count; i++) {
        mw_buffer *buffer = buffers->all.at[i];
        if (buffer == current || buffer->is_indexed || !buffer->path)
            continue;
        index_buffer(workspace, buffer);
        buffer->is_indexed = true;
    }
    if (workspace->indexer && current)
        mw_indexer_look(workspace->indexer, current->name, false);
}

void mw_workspace_close(mw_workspace *workspace, const mw_buffer *buffer) {
    if (workspace->indexer && buffer->path)
        mw_indexer_close(workspace->indexer, buffer->name);
}
