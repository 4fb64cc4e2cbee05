#include "messages.h"

#include "context.h"
#include "ghost.h"
#include "next_edit.h"
#include "project.h"
#include "settings.h"
#include "text/characters.h"

enum {
    MOST_CURSORS = 16 /* more changes in one message are a tool's */
};

void lsp_init(lsp *l, int output, const json_t *defaults) {
    *l = (lsp){.writer = {output, PTHREAD_MUTEX_INITIALIZER, false},
               .defaults = defaults,
               .roots = json_array()};
}

void lsp_release(lsp *l) {
    asks_drop(l, NULL);
    while (l->model && scheduler_step(&l->scheduler)) {
    }
    lsp_stop_project(l);
    lsp_forget_places(l, NULL);
    free(l->reader.buffer.at);
    lsp_files_release(&l->files);
    lsp_usage_release(&l->usage);
    json_decref(l->settings);
    json_decref(l->roots);
    json_decref(l->edit);
}

/* ---- The workspace ---- */

/* Snippets and proposals may hold text that is left out from now on. */
static void restart_project(lsp *l) {
    asks_drop(l, NULL);
    lsp_forget_places(l, NULL);
    l->edit_question = 0;
    lsp_restart_project(l);
}

static void change_settings(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    if (lsp_take_settings(l, api_get(parameters, "settings"), false))
        restart_project(l);
}

static void set_root(lsp *l, const json_t *uri, bool is_there) {
    char *path = lsp_path_of(json_string_value(uri));
    for (size_t i = json_array_size(l->roots); path && i-- > 0;)
        if (!strcmp(json_string_value(json_array_get(l->roots, i)), path))
            json_array_remove(l->roots, i);
    if (path && is_there)
        json_array_append_new(l->roots, json_string_nocheck(path));
    free(path);
}

static void set_roots(lsp *l, const json_t *folders, bool are_there) {
    for (size_t i = 0; i < json_array_size(folders); i++)
        set_root(l, api_get(json_array_get(folders, i), "uri"), are_there);
}

static void change_folders(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    set_roots(l, api_get(api_get(parameters, "event"), "removed"), false);
    set_roots(l, api_get(api_get(parameters, "event"), "added"), true);
    restart_project(l);
}

static void look_at_disk(lsp *l, json_t *id, const json_t *parameters) {
    (void)id, (void)parameters;
    lsp_update_project(l, NULL);
    if (l->workspace)
        workspace_look(l->workspace, NULL, true);
}

/* ---- Beginning and ending ---- */

/* None is an empty object, which some clients cannot tell from one that is absent. */
static json_t *capabilities(const lsp *l) {
    const int incremental = 2;
    return json_pack("{ss s{sbsisb} sb s{sb} sb s{s[ss]} s{s{sbsb}}}", "positionEncoding",
                     l->files.utf8 ? "utf-8" : "utf-16", "textDocumentSync", "openClose", true,
                     "change", incremental, "save", true, "inlineCompletionProvider", true,
                     "completionProvider", "resolveProvider", false, "codeActionProvider", true,
                     "executeCommandProvider", "commands", "midword.decline", "midword.status",
                     "workspace", "workspaceFolders", "supported", true, "changeNotifications",
                     true);
}

static bool lists(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)) &&
            !strcmp(json_string_value(json_array_get(list, i)), name))
            return true;
    return false;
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
    l->files.utf8 = lists(encodings, "utf-8") && !lists(encodings, "utf-16");
    l->writer.shows_progress = json_is_true(api_get(api_get(able, "window"), "workDoneProgress"));
    l->initialized = true;
    l->last_key = mw_now();
    set_roots(l, api_get(parameters, "workspaceFolders"), true);
    if (!json_array_size(l->roots))
        set_root(l, api_get(parameters, "rootUri"), true);
    json_t *result = json_pack("{so}", "capabilities", capabilities(l));
    api_set(result, "serverInfo", json_pack("{ssss}", "name", "midword", "version", MW_VERSION));
    lsp_reply(&l->writer, id, result);
    lsp_take_settings(l, api_get(parameters, "initializationOptions"), true);
}

static void shut_down(lsp *l, json_t *id, const json_t *parameters) {
    (void)parameters;
    asks_drop(l, NULL);
    l->shut_down = true;
    lsp_reply(&l->writer, id, json_null());
}

/* ---- Files ---- */

static lsp_file *file_named(const lsp *l, const json_t *parameters) {
    return lsp_find_file(&l->files,
                         json_string_value(api_get(api_get(parameters, "textDocument"), "uri")));
}

static void say_if_lost(lsp *l, const lsp_file *file) {
    if (!file || file->lost)
        lsp_log(&l->writer,
                "nothing is suggested in this file: it is over 16 MiB, all open files are over "
                "1 GiB, or an edit of it was malformed; opening it again may help");
}

static void close_file(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    lsp_file *file = file_named(l, parameters);
    if (!file)
        return;
    asks_drop(l, file);
    lsp_forget_places(l, file);
    if (l->workspace && file->path)
        workspace_close(l->workspace, file->buffer.name);
    lsp_close_file(&l->files, file);
}

/* Editors open a file at its top, and one window holds about this many lines. */
static void open_file(lsp *l, json_t *id, const json_t *parameters) {
    close_file(l, id, parameters);
    lsp_file *file = lsp_open_file(&l->files, api_get(parameters, "textDocument"));
    say_if_lost(l, file);
    if (!file)
        return;
    mw_text text = lsp_text(file);
    size_t cursor = 0;
    for (size_t lines = 0; lines < 128 && cursor < MW_MIN(text.length, 4096); lines++)
        cursor = MW_MIN(mw_line_end(text, cursor) + 1, text.length);
    lsp_name_file(l, file);
    if (!l->is_asleep)
        lsp_work_ahead(l, file, cursor);
}

static void change_file(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    const json_t *changes = api_get(parameters, "contentChanges");
    lsp_file *file = file_named(l, parameters);
    if (!file)
        return;
    json_decref(file->version);
    file->version = json_incref(api_get(api_get(parameters, "textDocument"), "version"));
    l->files.clock++;
    asks_drop(l, file);
    bool was_lost = file->lost;
    replacement last = {0};
    for (size_t i = 0; i < json_array_size(changes); i++) {
        last = lsp_change_file(&l->files, file, json_array_get(changes, i),
                               json_array_size(changes) <= MOST_CURSORS);
        lsp_note_change(&l->usage, &file->buffer, last);
    }
    if (!was_lost)
        say_if_lost(l, file);
    l->last_key = mw_now();
    if (json_array_size(changes))
        lsp_work_ahead(l, file, last.begin + last.with.length);
}

static void order_cells(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    json_t *cells = api_get(parameters, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        lsp_file *cell = lsp_find_file(&l->files, json_string_value(json_array_get(cells, i)));
        if (!cell)
            continue;
        json_decref(cell->cells);
        cell->cells = json_incref(cells);
    }
}

/* After an edit that could not be read, every later position in its file would be wrong. */
static void lose_edited_file(lsp *l, mw_text body) {
    if (!memmem(body.bytes, body.length, "didChange", strlen("didChange")))
        return;
    for (size_t i = 0; i < l->files.all.count; i++) {
        lsp_file *file = l->files.all.at[i];
        if (memmem(body.bytes, body.length, file->uri, strlen(file->uri))) {
            asks_drop(l, file);
            lsp_lose_file(&l->files, file);
            say_if_lost(l, file);
        }
    }
}

/* ---- Requests ---- */

/* False if it has been refused. `*file` is NULL unless we have the text that the request means. */
static bool find_cursor(lsp *l, json_t *id, const json_t *parameters, const json_t *position,
                        lsp_file **file, size_t *cursor) {
    const json_t *document = api_get(parameters, "textDocument"),
                 *version = api_get(document, "version");
    *file = file_named(l, parameters);
    if (*file &&
        ((*file)->lost || (version && (*file)->version && !json_equal(version, (*file)->version))))
        *file = NULL;
    if (json_is_string(api_get(document, "uri")) &&
        lsp_offset(&l->files, *file ? lsp_text(*file) : (mw_text){"", 0}, position, cursor))
        return true;
    lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS, "it needs a textDocument and a position");
    return false;
}

static void complete_inline(lsp *l, json_t *id, const json_t *parameters) {
    lsp_file *file;
    size_t cursor;
    l->last_key = mw_now();
    if (find_cursor(l, id, parameters, api_get(parameters, "position"), &file, &cursor))
        lsp_complete_inline(l, id, file, cursor, api_get(parameters, "context"));
}

static void complete(lsp *l, json_t *id, const json_t *parameters) {
    lsp_file *file;
    size_t cursor;
    l->last_key = mw_now();
    if (find_cursor(l, id, parameters, api_get(parameters, "position"), &file, &cursor))
        lsp_complete(l, id, file, cursor);
}

static void propose_edit(lsp *l, json_t *id, const json_t *parameters) {
    lsp_file *file;
    size_t cursor;
    if (find_cursor(l, id, parameters, api_get(parameters, "position"), &file, &cursor))
        lsp_propose_edit(l, id, ASK_EDIT, file, cursor);
}

static void list_actions(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *only = api_get(api_get(parameters, "context"), "only");
    bool is_wanted = !only || lists(only, "refactor") || lists(only, "refactor.rewrite");
    lsp_file *file;
    size_t cursor;
    if (find_cursor(l, id, parameters, api_get(api_get(parameters, "range"), "start"), &file,
                    &cursor))
        lsp_propose_edit(l, id, ASK_ACTION, is_wanted ? file : NULL, cursor);
}

static json_t *status(lsp *l) {
    json_t *all = lsp_usage_json(&l->usage);
    lsp_update_project(l, NULL);
    api_set_text(all, "state",
                 l->model                        ? "ready"
                 : l->is_asleep                  ? "asleep"
                 : l->load_error.status != MW_OK ? "failed"
                                                 : "loading");
    api_set(all, "indexed", json_boolean(lsp_is_indexed(l)));
    api_set(
        all, "busy",
        json_boolean(l->model && (l->scheduler.live || l->asks[ASK_AHEAD] || l->asks[ASK_READ] ||
                                  scheduler_has_idle_work(&l->scheduler))));
    api_set_count(all, "files", l->project ? l->project->files.count : 0);
    return all;
}

static void run_command(lsp *l, json_t *id, const json_t *parameters) {
    const char *command = json_string_value(api_get(parameters, "command"));
    if (command && !strcmp(command, "midword.status")) {
        lsp_reply(&l->writer, id, status(l));
    } else if (command && !strcmp(command, "midword.decline")) {
        lsp_decline_edit(l);
        lsp_reply(&l->writer, id, json_null());
    } else {
        lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS,
                   "the commands are midword.status and midword.decline");
    }
}

static void cancel(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    asks_cancel(l, api_get(parameters, "id"));
}

static const struct {
    const char *method;
    void (*handle)(lsp *l, json_t *id, const json_t *parameters);
    bool is_request;
} METHODS[] = {
    {"initialize", initialize, true},
    {"shutdown", shut_down, true},
    {"textDocument/inlineCompletion", complete_inline, true},
    {"textDocument/completion", complete, true},
    {"textDocument/copilotInlineEdit", propose_edit, true},
    {"textDocument/codeAction", list_actions, true},
    {"workspace/executeCommand", run_command, true},
    {"textDocument/didOpen", open_file, false},
    {"textDocument/didChange", change_file, false},
    {"textDocument/didSave", look_at_disk, false},
    {"textDocument/didClose", close_file, false},
    {"workspace/didChangeConfiguration", change_settings, false},
    {"workspace/didChangeWatchedFiles", look_at_disk, false},
    {"workspace/didChangeWorkspaceFolders", change_folders, false},
    {"midword/didOrderCells", order_cells, false},
    {"$/cancelRequest", cancel, false},
};

static void call_method(lsp *l, const char *method, json_t *id, const json_t *parameters) {
    bool early = !l->initialized && strcmp(method, "initialize") != 0;
    if (id && early)
        lsp_refuse(&l->writer, id, LSP_NOT_INITIALIZED, "initialize must come first");
    else if (id && l->shut_down)
        lsp_refuse(&l->writer, id, LSP_INVALID_REQUEST, "it has been shut down");
    if (early || l->shut_down)
        return;
    for (size_t i = 0; i < MW_COUNT(METHODS); i++)
        if (!strcmp(METHODS[i].method, method) && METHODS[i].is_request == (id != NULL)) {
            METHODS[i].handle(l, id, parameters);
            return;
        }
    if (id)
        lsp_refuse(&l->writer, id, LSP_METHOD_NOT_FOUND, "midword has no such method");
}

static void handle_message(lsp *l, mw_text body) {
    json_t *message;
    mw_error error;
    if (api_parse(body.bytes, body.length, &message, &error) != MW_OK) {
        lsp_refuse(&l->writer, NULL, LSP_PARSE_ERROR, error.message);
        lose_edited_file(l, body);
        return;
    }
    const char *method = json_string_value(api_get(message, "method"));
    json_t *id = api_get(message, "id");
    bool is_response = json_object_get(message, "result") || json_object_get(message, "error");
    if (id && !json_is_number(id) && !json_is_string(id))
        lsp_refuse(&l->writer, NULL, LSP_INVALID_REQUEST, "an id is a number or a string");
    else if (method && !strcmp(method, "exit"))
        l->exited = true;
    else if (method)
        call_method(l, method, id, api_get(message, "params"));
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
