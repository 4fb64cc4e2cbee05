#include "status.h"

#include "documents.h"
#include "text/secrets.h"

enum {
    MANY_FILES = 50 /* that take long enough to read for a bar to be worth showing */
};

static const char *state_of(const lsp *l) {
    if (l->model)
        return "ready";
    if (l->is_asleep)
        return "asleep";
    return l->load_error.status != MW_OK ? "failed" : "loading";
}

json_t *lsp_status(lsp *l) {
    const mw_editor_usage *usage = &l->editor.usage;
    const mw_project *project = l->editor.workspace.project;
    json_t *all = json_object();
    api_set_count(all, "requests", usage->requests);
    api_set_count(all, "without_pass", usage->without_pass);
    api_set_count(all, "tokens", usage->tokens);
    api_set_count(all, "shown", usage->suggestion.shown);
    api_set_count(all, "taken", usage->suggestion.taken);
    api_set_count(all, "edits_shown", l->editor.verdicts.shown_count);
    api_set_count(all, "edits_taken", l->editor.verdicts.taken_count);
    api_set(all, "median_wait_ms", json_real(1000 * mw_wait_percentile(usage, 50)));
    api_set(all, "p95_wait_ms", json_real(1000 * mw_wait_percentile(usage, 95)));
    api_set_text(all, "state", state_of(l));
    api_set(all, "indexed", json_boolean(mw_editor_is_indexed(&l->editor)));
    api_set(all, "busy", json_boolean(mw_editor_is_busy(&l->editor)));
    api_set_count(all, "files", project ? project->files.count : 0);
    return all;
}

static const char *why_silent(const mw_buffer *buffer) {
    if (!buffer)
        return "it is not open";
    if (buffer->is_lost)
        return "it is over 16 MiB, all open files are over 1 GiB, or an edit of it was lost";
    return mw_gets_no_suggestions(mw_string_text(buffer->name)) ? "it is a file of secrets" : NULL;
}

/* Git's rules come and go with the model, so without one nothing is said of them. */
void lsp_describe_document(lsp *l, json_t *id, const json_t *parameters) {
    const mw_buffer *buffer = lsp_document(l, parameters);
    const mw_workspace *workspace = &l->editor.workspace;
    bool is_known = buffer && workspace->project && !workspace->is_off;
    json_t *all = json_object();
    api_set_text(all, "noSuggestions", why_silent(buffer));
    api_set_text(all, "leftOut", is_known ? mw_workspace_why_private(workspace, buffer) : NULL);
    lsp_reply(&l->writer, id, all);
}

/* Only the first reading is shown, and a later one that is long, as after a change of branch. */
void lsp_show_indexing(void *server, mw_index_progress progress) {
    lsp *l = server;
    uint64_t percent = progress.total ? 100 * progress.done / progress.total : 0;
    bool is_worth_showing = !l->was_indexed || progress.total > MANY_FILES;
    if (!l->shows_indexing && is_worth_showing && l->editor.workspace.roots.ends.count) {
        lsp_progress(&l->writer, "index", "begin", "reading the project", 0);
        l->shows_indexing = true;
        l->shown_percent = 0;
    }
    if (progress.is_complete) {
        if (l->shows_indexing)
            lsp_progress(&l->writer, "index", "end", "the project has been read", 100);
        l->shows_indexing = false;
        l->was_indexed = true;
    } else if (l->shows_indexing && percent > l->shown_percent) {
        lsp_progress(&l->writer, "index", "report", "reading the project", percent);
        l->shown_percent = percent;
    }
}

void lsp_end_indexing(lsp *l) {
    if (l->shows_indexing)
        lsp_progress(&l->writer, "index", "end", "stopped", 0);
    l->shows_indexing = false;
    l->was_indexed = false;
}
