#include "editor/editor.h"

#include "text/characters.h"

enum {
    QUEUE = 2 * MW_GHOST_KINDS, /* there is one request of each kind, of two samples at most */
    /* Editors open a file at its top, and one window holds about this much. */
    FIRST_LINES = 128,
    FIRST_BYTES = 4096
};

/* ---- The project ---- */

static void warn_once(mw_editor *editor, const char *message) {
    if (!editor->has_warned && editor->client.on_warning)
        editor->client.on_warning(editor->client.user, message);
    editor->has_warned = true;
}

static void on_indexed(void *user, const mw_error *failure) {
    mw_editor *editor = user;
    if (failure)
        warn_once(editor, failure->message);
    if (mw_project_is_all_ignored(editor->workspace.project))
        warn_once(editor, MW_ALL_IGNORED_NOTE);
    if (editor->client.on_indexing)
        editor->client.on_indexing(editor->client.user,
                                   mw_indexer_progress(editor->workspace.indexer));
}

/* Snippets and proposals may hold text that is left out from now on. */
static void stop_project(mw_editor *editor) {
    mw_places_forget(&editor->places, NULL);
    mw_forget_next_edit(editor);
    editor->scheduler.indexer = NULL;
    mw_workspace_stop(&editor->workspace, &editor->buffers);
}

static void start_project(mw_editor *editor) {
    const mw_session *session = editor->scheduler.session;
    mw_error error;
    if (!session)
        return;
    if (mw_workspace_start(&editor->workspace, session->vocab, &editor->buffers, &error) != MW_OK)
        warn_once(editor, error.message);
    editor->scheduler.indexer = editor->workspace.indexer;
}

void mw_editor_restart_project(mw_editor *editor) {
    mw_ghost_end_all(editor, NULL, NULL);
    stop_project(editor);
    start_project(editor);
}

void mw_editor_look_at_disk(mw_editor *editor) {
    mw_workspace_update(&editor->workspace, &editor->buffers, NULL);
    if (editor->workspace.indexer)
        mw_indexer_look(editor->workspace.indexer, NULL, true);
}

bool mw_editor_is_indexed(mw_editor *editor) {
    mw_indexer *indexer = editor->workspace.indexer;
    mw_workspace_update(&editor->workspace, &editor->buffers, NULL);
    return editor->scheduler.session && (!indexer || mw_indexer_progress(indexer).is_complete);
}

/* ---- The model ---- */

static bool has_input(void *user) {
    const mw_editor *editor = user;
    return editor->client.has_input && editor->client.has_input(editor->client.user);
}

void mw_editor_init(mw_editor *editor, mw_editor_client client) {
    *editor = (mw_editor){.client = client};
    mw_settings_init(&editor->settings);
    mw_scheduler_init(&editor->scheduler, NULL, QUEUE);
    editor->scheduler.owner = (mw_scheduler_owner){has_input, on_indexed, editor};
}

void mw_editor_set_session(mw_editor *editor, mw_session *session) {
    if (editor->scheduler.session)
        mw_ghost_end_all(editor, NULL, NULL);
    stop_project(editor);
    editor->scheduler.session = session;
    start_project(editor);
}

mw_status mw_editor_set_settings(mw_editor *editor, const mw_settings *settings, mw_error *error) {
    mw_settings copy;
    if (!mw_settings_copy(&copy, settings)) {
        mw_settings_release(&copy);
        return mw_no_memory(error);
    }
    mw_settings_release(&editor->settings);
    editor->settings = copy;
    return MW_OK;
}

bool mw_editor_is_busy(const mw_editor *editor) {
    const mw_session *session = editor->scheduler.session;
    if (!session)
        return false;
    for (mw_ghost_kind kind = 0; kind < MW_GHOST_KINDS; kind++)
        if (editor->pending[kind])
            return true;
    return session->idle.plan != NULL;
}

void mw_editor_release(mw_editor *editor) {
    mw_ghost_end_all(editor, NULL, NULL);
    stop_project(editor);
    mw_workspace_release(&editor->workspace);
    mw_buffers_release(&editor->buffers);
    mw_verdicts_release(&editor->verdicts);
    mw_usage_release(&editor->usage);
    mw_settings_release(&editor->settings);
}

/* ---- Documents ---- */

static void prefetch(mw_editor *editor, mw_buffer *buffer, size_t cursor) {
    if (!buffer->is_lost)
        mw_ghost_ask(editor, (mw_ghost_request){MW_PREFETCH, buffer, cursor, .end = cursor});
}

static size_t end_of_first_window(mw_text text) {
    size_t at = 0;
    for (size_t lines = 0; lines < FIRST_LINES && at < FIRST_BYTES; lines++)
        at = mw_next_line(text, at);
    return at;
}

mw_buffer *mw_editor_open(mw_editor *editor, mw_opened opened) {
    mw_buffer *buffer = mw_buffers_find(&editor->buffers, mw_string_text(opened.id));
    if (buffer)
        mw_editor_close(editor, buffer);
    buffer = mw_buffers_open(&editor->buffers, opened);
    if (!buffer)
        return NULL;
    mw_workspace_name(&editor->workspace, buffer);
    prefetch(editor, buffer, end_of_first_window(mw_buffer_text(buffer)));
    return buffer;
}

void mw_editor_change(mw_editor *editor, mw_buffer *buffer, mw_replacement change) {
    mw_ghost_end_all(editor, buffer, NULL);
    change = mw_buffers_replace(&editor->buffers, buffer, change);
    mw_note_change(&editor->usage, buffer, change);
    mw_follow_proposals(&editor->verdicts, buffer);
    prefetch(editor, buffer, change.begin + change.with.length);
}

void mw_editor_lose(mw_editor *editor, mw_buffer *buffer) {
    mw_ghost_end_all(editor, buffer, NULL);
    mw_buffers_lose(&editor->buffers, buffer);
}

void mw_editor_close(mw_editor *editor, mw_buffer *buffer) {
    mw_ghost_end_all(editor, buffer, NULL);
    mw_places_forget(&editor->places, buffer);
    mw_forget_next_edit(editor);
    mw_forget_verdicts(&editor->verdicts, buffer);
    mw_workspace_close(&editor->workspace, buffer);
    mw_buffers_close(&editor->buffers, buffer);
}
