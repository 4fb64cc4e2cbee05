#include "messages.h"

#include "completions.h"
#include "documents.h"
#include "edits.h"
#include "settings.h"
#include "status.h"

static void show_warning(void *server, const char *message) {
    lsp_warn(&((lsp *)server)->writer, message);
}

void lsp_init(lsp *l, int output, const json_t *defaults, bool (*has_input)(void *unused)) {
    *l = (lsp){.writer = {output, PTHREAD_MUTEX_INITIALIZER, false}, .defaults = defaults};
    mw_editor_init(&l->editor, (mw_editor_client){.on_answer = lsp_send_answer,
                                                  .on_warning = show_warning,
                                                  .on_indexing = lsp_show_indexing,
                                                  .has_input = has_input,
                                                  .user = l});
    lsp_apply_settings(l);
}

void lsp_release(lsp *l) {
    lsp_end_indexing(l);
    mw_editor_release(&l->editor);
    free(l->reader.buffer.at);
    json_decref(l->settings);
}

/* ---- The workspace ---- */

static void restart_project(lsp *l) {
    lsp_end_indexing(l);
    mw_editor_restart_project(&l->editor);
}

static void change_settings(lsp *l, const json_t *parameters) {
    if (lsp_take_settings(l, api_get(parameters, "settings"), false))
        restart_project(l);
}

static void set_root(lsp *l, const json_t *uri, bool is_there) {
    char *path = lsp_path_of(json_string_value(uri));
    if (path && !mw_workspace_set_root(&l->editor.workspace, path, is_there))
        lsp_complain(&l->writer, "out of memory");
    free(path);
}

static void set_roots(lsp *l, const json_t *folders, bool are_there) {
    for (size_t i = 0; i < json_array_size(folders); i++)
        set_root(l, api_get(json_array_get(folders, i), "uri"), are_there);
}

static void change_folders(lsp *l, const json_t *parameters) {
    set_roots(l, api_get(api_get(parameters, "event"), "removed"), false);
    set_roots(l, api_get(api_get(parameters, "event"), "added"), true);
    restart_project(l);
}

static void look_at_disk(lsp *l, const json_t *parameters) {
    (void)parameters;
    mw_editor_look_at_disk(&l->editor);
}

/* ---- Beginning and ending ---- */

/* None is an empty object, which some clients cannot tell from one that is absent. */
static json_t *capabilities(const lsp *l) {
    const int incremental = 2;
    json_t *all = json_object();
    api_set_text(all, "positionEncoding", l->counts_bytes ? "utf-8" : "utf-16");
    api_set(all, "textDocumentSync",
            json_pack("{sbsisb}", "openClose", true, "change", incremental, "save", true));
    api_set(all, "inlineCompletionProvider", json_true());
    api_set(all, "completionProvider", json_pack("{sb}", "resolveProvider", false));
    api_set(all, "codeActionProvider", json_true());
    api_set(all, "executeCommandProvider",
            json_pack("{s[ss]}", "commands", "midword.decline", "midword.status"));
    api_set(
        all, "workspace",
        json_pack("{s{sbsb}}", "workspaceFolders", "supported", true, "changeNotifications", true));
    return all;
}

/* Some editors keep one encoding for all of a file's servers, and UTF-16 is the one that all have.
 */
static void initialize(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *able = api_get(parameters, "capabilities");
    const json_t *encodings = api_get(api_get(able, "general"), "positionEncodings");
    if (l->initialized) {
        lsp_refuse(&l->writer, id, LSP_INVALID_REQUEST, "it is initialized already");
        return;
    }
    l->counts_bytes = api_lists(encodings, "utf-8") && !api_lists(encodings, "utf-16");
    l->writer.shows_progress = json_is_true(api_get(api_get(able, "window"), "workDoneProgress"));
    l->initialized = true;
    l->last_key = mw_now();
    set_roots(l, api_get(parameters, "workspaceFolders"), true);
    if (!l->editor.workspace.roots.ends.count)
        set_root(l, api_get(parameters, "rootUri"), true);
    json_t *result = json_pack("{so}", "capabilities", capabilities(l));
    api_set(result, "serverInfo", json_pack("{ssss}", "name", "midword", "version", MW_VERSION));
    lsp_reply(&l->writer, id, result);
    lsp_take_settings(l, api_get(parameters, "initializationOptions"), true);
}

static void shut_down(lsp *l, json_t *id, const json_t *parameters) {
    (void)parameters;
    mw_ghost_end_all(&l->editor, NULL, NULL);
    l->shut_down = true;
    lsp_reply(&l->writer, id, json_null());
}

static void run_command(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *command = api_get(parameters, "command");
    if (api_is_text(command, "midword.status")) {
        lsp_reply(&l->writer, id, lsp_status(l));
    } else if (api_is_text(command, "midword.decline")) {
        mw_decline_next_edit(&l->editor);
        lsp_reply(&l->writer, id, json_null());
    } else {
        lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS,
                   "the commands are midword.status and midword.decline");
    }
}

/* ---- The methods ---- */

static const struct {
    const char *method;
    void (*answer)(lsp *l, json_t *id, const json_t *parameters);
} REQUESTS[] = {
    {"initialize", initialize},
    {"shutdown", shut_down},
    {"textDocument/inlineCompletion", lsp_complete_inline},
    {"textDocument/completion", lsp_complete},
    {"textDocument/copilotInlineEdit", lsp_propose_edit},
    {"textDocument/codeAction", lsp_list_actions},
    {"midword/describeDocument", lsp_describe_document},
    {"workspace/executeCommand", run_command},
};

static const struct {
    const char *method;
    void (*handle)(lsp *l, const json_t *parameters);
} NOTIFICATIONS[] = {
    {"textDocument/didOpen", lsp_open_document},
    {"textDocument/didChange", lsp_change_document},
    {"textDocument/didSave", look_at_disk},
    {"textDocument/didClose", lsp_close_document},
    {"workspace/didChangeConfiguration", change_settings},
    {"workspace/didChangeWatchedFiles", look_at_disk},
    {"workspace/didChangeWorkspaceFolders", change_folders},
    {"midword/didOrderCells", lsp_order_cells},
    {"$/cancelRequest", lsp_cancel},
};

static void answer_request(lsp *l, const char *method, json_t *id, const json_t *parameters) {
    size_t i = 0;
    while (i < MW_COUNT(REQUESTS) && strcmp(REQUESTS[i].method, method) != 0)
        i++;
    if (!l->initialized && strcmp(method, "initialize") != 0)
        lsp_refuse(&l->writer, id, LSP_NOT_INITIALIZED, "initialize must come first");
    else if (l->shut_down)
        lsp_refuse(&l->writer, id, LSP_INVALID_REQUEST, "it has been shut down");
    else if (i == MW_COUNT(REQUESTS))
        lsp_refuse(&l->writer, id, LSP_METHOD_NOT_FOUND, "midword has no such method");
    else
        REQUESTS[i].answer(l, id, parameters);
}

static void handle_notification(lsp *l, const char *method, const json_t *parameters) {
    for (size_t i = 0; l->initialized && !l->shut_down && i < MW_COUNT(NOTIFICATIONS); i++)
        if (!strcmp(NOTIFICATIONS[i].method, method))
            NOTIFICATIONS[i].handle(l, parameters);
}

static void handle_message(lsp *l, mw_text body) {
    json_t *message;
    mw_error error;
    if (api_parse(body.bytes, body.length, &message, &error) != MW_OK) {
        lsp_refuse(&l->writer, NULL, LSP_PARSE_ERROR, error.message);
        lsp_lose_changed_document(l, body);
        return;
    }
    const char *method = json_string_value(api_get(message, "method"));
    json_t *id = api_get(message, "id");
    bool is_response = json_object_get(message, "result") || json_object_get(message, "error");
    if (id && !json_is_number(id) && !json_is_string(id))
        lsp_refuse(&l->writer, NULL, LSP_INVALID_REQUEST, "an id is a number or a string");
    else if (method && !strcmp(method, "exit"))
        l->exited = true;
    else if (method && id)
        answer_request(l, method, id, api_get(message, "params"));
    else if (method)
        handle_notification(l, method, api_get(message, "params"));
    else if (!is_response)
        lsp_refuse(&l->writer, id, LSP_INVALID_REQUEST, "the message has no method");
    json_decref(message);
}

void lsp_handle_messages(lsp *l) {
    mw_text body;
    for (lsp_frame frame; !l->exited && (frame = lsp_next_frame(&l->reader, &body)) != LSP_LATER;) {
        if (frame == LSP_MESSAGE)
            handle_message(l, body);
        else if (frame == LSP_TOO_LONG)
            lsp_refuse(&l->writer, NULL, LSP_INVALID_REQUEST, "the message is over 128 MiB");
        else
            lsp_refuse(&l->writer, NULL, LSP_PARSE_ERROR, "the header has no Content-Length");
    }
}
