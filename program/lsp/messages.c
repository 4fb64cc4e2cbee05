#include "messages.h"

#include "asks.h"
#include "text/characters.h"

void lsp_init(lsp *l, int output, const json_t *defaults) {
    *l = (lsp){.writer = {output, PTHREAD_MUTEX_INITIALIZER}, .defaults = defaults};
}

void lsp_release(lsp *l) {
    asks_drop(l, NULL, NULL, LSP_CANCELLED);
    while (l->model && scheduler_step(&l->scheduler)) {
    }
    free(l->reader.buffer.at);
    lsp_files_release(&l->files);
    json_decref(l->snippets.chosen);
    json_decref(l->settings);
}

/* ---- Settings ---- */

static mw_status check_settings(lsp *l, json_t *given, mw_error *error) {
    const mw_question_type *type = mw_question_type_of(MW_INLINE);
    mw_settings settings;
    mw_settings_init(&settings);
    mw_status status =
        api_read_settings(given, l->model ? mw_model_vocab(l->model) : NULL, &settings, error);
    const mw_setting *refused = mw_first_unhonoured(&settings, &type->honours, type->no_bearing);
    mw_settings_release(&settings);
    if (status == MW_OK && refused)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s cannot be honoured by inline",
                       refused->name);
    return status;
}

/* Wrong settings are shown to the user, and the last good ones stay. */
static void take_settings(lsp *l, json_t *given) {
    given = json_is_object(api_get(given, "midword")) ? api_get(given, "midword") : given;
    if (!json_object_size(given))
        return;
    json_t *value, *notes = NULL, *known = json_object();
    const char *name;
    mw_error error;
    api_note_unknown(&notes, given, (const char *const[]){NULL});
    for (size_t i = 0; i < json_array_size(notes); i++)
        lsp_complain(&l->writer, json_string_value(json_array_get(notes, i)));
    json_decref(notes);
    json_object_foreach (given, name, value) {
        if (mw_setting_named(name))
            json_object_set(known, name, value);
    }
    if (check_settings(l, known, &error) != MW_OK) {
        lsp_complain(&l->writer, error.message);
        json_decref(known);
        return;
    }
    json_decref(l->settings);
    l->settings = known;
}

static void change_settings(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    take_settings(l, api_get(parameters, "settings"));
}

/* ---- Beginning and ending ---- */

static json_t *capabilities(const lsp *l) {
    json_t *all = json_object(), *sync = json_object();
    api_set(sync, "openClose", json_true());
    api_set_count(sync, "change", 2); /* incremental */
    api_set_text(all, "positionEncoding", l->files.utf8 ? "utf-8" : "utf-16");
    api_set(all, "textDocumentSync", sync);
    api_set(all, "inlineCompletionProvider", json_object());
    api_set(all, "completionProvider", json_object());
    return all;
}

static void initialize(lsp *l, json_t *id, const json_t *parameters) {
    const json_t *able = api_get(parameters, "capabilities");
    const json_t *encodings = api_get(api_get(able, "general"), "positionEncodings");
    if (l->initialized) {
        lsp_refuse(&l->writer, id, LSP_INVALID_REQUEST, "it is initialized already");
        return;
    }
    for (size_t i = json_array_size(encodings); i-- > 0;) { /* the first that we know wins */
        const char *name = json_string_value(json_array_get(encodings, i));
        if (name && mw_is_listed("utf-8 utf-16", name))
            l->files.utf8 = !strcmp(name, "utf-8");
    }
    l->shows_progress = json_is_true(api_get(api_get(able, "window"), "workDoneProgress"));
    l->initialized = true;
    json_t *result = json_pack("{so}", "capabilities", capabilities(l));
    api_set(result, "serverInfo", json_pack("{ssss}", "name", "midword", "version", MW_VERSION));
    lsp_reply(&l->writer, id, result);
    take_settings(l, api_get(parameters, "initializationOptions"));
}

static void shut_down(lsp *l, json_t *id, const json_t *parameters) {
    (void)parameters;
    asks_drop(l, NULL, NULL, LSP_CANCELLED);
    l->shut_down = true;
    lsp_reply(&l->writer, id, json_null());
}

/* ---- Files ---- */

static const char *uri_of(const json_t *parameters) {
    return json_string_value(api_get(api_get(parameters, "textDocument"), "uri"));
}

static void say_if_lost(lsp *l, const lsp_file *file) {
    if (!file || file->lost)
        lsp_log(&l->writer, "nothing is suggested in this file: it is over 16 MiB, one of over "
                            "1,024, or an edit of it was malformed; opening it again may help");
}

/* Editors open a file at its top, and one window holds about this many lines. */
static void open_file(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    const json_t *text = api_get(api_get(parameters, "textDocument"), "text");
    const lsp_file *file = lsp_open_file(&l->files, uri_of(parameters), text);
    say_if_lost(l, file);
    if (!file)
        return;
    size_t cursor = 0;
    for (size_t lines = 0; lines < 128 && cursor < MW_MIN(file->text.count, 4096); lines++)
        cursor = MW_MIN(mw_line_end(lsp_text(file), cursor) + 1, file->text.count);
    ask_ahead(l, file, cursor);
}

static void change_file(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    const json_t *changes = api_get(parameters, "contentChanges");
    lsp_file *file = lsp_find_file(&l->files, uri_of(parameters));
    if (!file || !json_array_size(changes))
        return;
    size_t cursor = 0;
    bool was_lost = file->lost;
    asks_drop(l, NULL, file->uri, LSP_CONTENT_MODIFIED);
    for (size_t i = 0; i < json_array_size(changes); i++)
        lsp_change_file(&l->files, file, json_array_get(changes, i), &cursor);
    if (!was_lost)
        say_if_lost(l, file);
    ask_ahead(l, file, cursor);
}

static void close_file(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    if (uri_of(parameters))
        asks_drop(l, NULL, uri_of(parameters), LSP_CONTENT_MODIFIED);
    lsp_close_file(&l->files, uri_of(parameters));
}

/* After an edit that could not be read, every later position in its file would be wrong. */
static void lose_edited_file(lsp *l, mw_text body) {
    if (!memmem(body.bytes, body.length, "didChange", strlen("didChange")))
        return;
    for (size_t i = 0; i < l->files.all.count; i++) {
        lsp_file *file = &l->files.all.at[i];
        if (memmem(body.bytes, body.length, file->uri, strlen(file->uri))) {
            lsp_lose_file(file);
            say_if_lost(l, file);
        }
    }
}

/* ---- Requests ---- */

static void complete_inline(lsp *l, json_t *id, const json_t *parameters) {
    ask_for_request(l, ASK_INLINE, id, parameters);
}

static void complete(lsp *l, json_t *id, const json_t *parameters) {
    ask_for_request(l, ASK_COMPLETION, id, parameters);
}

static void cancel(lsp *l, json_t *id, const json_t *parameters) {
    (void)id;
    if (api_get(parameters, "id"))
        asks_drop(l, api_get(parameters, "id"), NULL, LSP_CANCELLED);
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
    {"textDocument/didOpen", open_file, false},
    {"textDocument/didChange", change_file, false},
    {"textDocument/didClose", close_file, false},
    {"workspace/didChangeConfiguration", change_settings, false},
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
