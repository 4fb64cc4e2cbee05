#include "project.h"

#include "settings.h"
#include "text/secrets.h"

static void warn(lsp *l, const char *message) {
    if (!l->has_warned)
        lsp_warn(&l->writer, message);
    l->has_warned = true;
}

void lsp_name_file(const lsp *l, lsp_file *file) {
    if (file->path)
        file->buffer.name = l->folders ? mw_folders_name(l->folders, file->path) : file->path;
}

void lsp_stop_project(lsp *l) {
    if (l->shows_indexing)
        lsp_progress(&l->writer, "index", "end", "stopped", 0);
    workspace_stop(l->workspace);
    mw_project_free(l->project);
    l->workspace = NULL;
    l->folders = NULL;
    l->project = NULL;
    l->shows_indexing = l->was_indexed = false;
}

/* The folders are needed even with the project off, to tell what next edits may learn from. */
static mw_status start(lsp *l, mw_bytes *exclude, mw_error *error) {
    MW_TRY(api_get_lines(l->settings, "exclude", exclude, error));
    MW_TRY(api_get_lines(l->defaults, "exclude", exclude, error));
    MW_TRY(mw_project_new(mw_model_vocab(l->model), &l->project, error));
    MW_TRY(mw_folders_new(l->project, exclude->at, &l->folders, error));
    bool is_on = !json_is_false(lsp_setting(l, "project"));
    for (size_t i = 0; i < json_array_size(l->roots); i++)
        if (mw_folders_add(l->folders, json_string_value(json_array_get(l->roots, i)), error) !=
                MW_OK &&
            is_on)
            warn(l, error->message);
    return is_on ? workspace_start(l->project, &l->workspace, error) : MW_OK;
}

void lsp_restart_project(lsp *l) {
    mw_bytes exclude = {0};
    mw_error error;
    lsp_stop_project(l);
    if (l->model && start(l, &exclude, &error) != MW_OK &&
        !json_is_false(lsp_setting(l, "project")))
        warn(l, error.message);
    free(exclude.at);
    for (size_t i = 0; i < l->files.all.count; i++) {
        lsp_name_file(l, l->files.all.at[i]);
        l->files.all.at[i]->is_indexed = false;
    }
    const lsp_file *newest = l->files.all.count ? l->files.all.at[l->files.all.count - 1] : NULL;
    if (l->workspace)
        workspace_look(l->workspace, newest ? newest->buffer.name : NULL, true);
    lsp_update_project(l, NULL);
}

/* A file's own copy is left out of its suggestions, so that need not follow each key. */
void lsp_update_project(lsp *l, const lsp_file *current) {
    for (size_t i = 0; l->workspace && i < l->files.all.count; i++) {
        lsp_file *file = l->files.all.at[i];
        if (file == current || file->is_indexed || !file->path)
            continue;
        workspace_open(l->workspace, file->buffer.name, lsp_text(file));
        file->is_indexed = true;
    }
    if (l->workspace && current)
        workspace_look(l->workspace, current->buffer.name, false);
}

/* Only the first reading is shown, and a later one that is long, as after a change of branch. */
static void show_progress(lsp *l, workspace_progress progress) {
    const size_t many = 50;
    uint64_t percent = progress.total ? 100 * progress.done / progress.total : 0;
    if (!l->shows_indexing && (!l->was_indexed || progress.total > many) &&
        json_array_size(l->roots)) {
        lsp_progress(&l->writer, "index", "begin", "reading the project", l->shown_percent = 0);
        l->shows_indexing = true;
    }
    if (l->shows_indexing && progress.is_complete)
        lsp_progress(&l->writer, "index", "end", "the project has been read", 100);
    else if (l->shows_indexing && percent > l->shown_percent)
        lsp_progress(&l->writer, "index", "report", "reading the project",
                     l->shown_percent = percent);
    l->shows_indexing &= !progress.is_complete;
    l->was_indexed |= progress.is_complete;
}

void lsp_follow_project(lsp *l) {
    mw_error error;
    if (workspace_take(l->workspace, &error) != MW_OK)
        warn(l, error.message);
    if (mw_project_is_all_ignored(l->project))
        warn(l, api_note(MW_NOTE_ALL_IGNORED, 0));
    show_progress(l, workspace_read_progress(l->workspace));
}

bool lsp_is_indexed(const lsp *l) {
    return l->model && (!l->workspace || workspace_read_progress(l->workspace).is_complete);
}

buffers lsp_buffers(const lsp *l, lsp_file *current, bool all) {
    buffers found = {0};
    for (size_t i = 0; i < l->files.all.count; i++) {
        lsp_file *file = l->files.all.at[i];
        if (file != current && (!l->workspace || (!all && !file->buffer.written.count)))
            continue;
        file->buffer.is_private =
            !file->path || !l->folders || mw_folders_leave_out(l->folders, file->path) ||
            mw_is_secret_text(lsp_text(file)) || mw_is_generated(lsp_text(file));
        if (MW_RESERVE(&found, found.count + 1))
            found.at[found.count++] = &file->buffer;
    }
    return found;
}
