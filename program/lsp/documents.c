#include "documents.h"

#include <stdio.h>

#include "positions.h"
#include "text/characters.h"
#include "text/utf8.h"

enum {
    MOST_CURSORS = 16,       /* more changes in one message are a tool's */
    MOST_EARLIER_CELLS = 256 /* more than any window holds */
};

/* ---- Paths ---- */

static char *with_real_folder(char *path) {
    char *slash = strrchr(path, '/'), *whole = NULL;
    *slash = '\0';
    char *folder = realpath(path, NULL);
    *slash = '/';
    if (!folder || asprintf(&whole, "%s%s", folder[1] ? folder : "", slash) < 0)
        whole = strdup(path);
    free(folder);
    free(path);
    return whole;
}

char *lsp_path_of(const char *uri) {
    const char *at = uri && !strncmp(uri, "file://", 7) ? strchr(uri + 7, '/') : NULL;
    char *path = at ? calloc(strlen(at) + 1, 1) : NULL;
    if (!path)
        return NULL;
    for (size_t length = 0; *at; length++)
        path[length] = mw_read_uri_byte(&at);
    return with_real_folder(path);
}

json_t *lsp_uri_of(const char *path) {
    char uri[sizeof "file://" + 3 * sizeof(mw_path)] = "file://";
    size_t length = strlen(uri);
    for (const char *at = path; *at && length + sizeof "%00" <= sizeof uri; at++) {
        unsigned char byte = (unsigned char)*at;
        bool is_plain = byte < 0x80 && (mw_is_word_byte(byte) || strchr("/.-~", byte));
        length +=
            (size_t)snprintf(uri + length, sizeof uri - length, is_plain ? "%c" : "%%%02X", byte);
    }
    return json_string(uri);
}

/* ---- Changes ---- */

static mw_text text_of(const json_t *string) {
    return (mw_text){json_string_value(string), json_string_length(string)};
}

static mw_buffer *buffer_of(const lsp *l, const json_t *uri) {
    return json_is_string(uri) ? mw_buffers_find(&l->editor.buffers, text_of(uri)) : NULL;
}

mw_buffer *lsp_document(const lsp *l, const json_t *parameters) {
    return buffer_of(l, api_get(api_get(parameters, "textDocument"), "uri"));
}

static void read_version(mw_buffer *buffer, const json_t *parameters) {
    const json_t *version = api_get(api_get(parameters, "textDocument"), "version");
    buffer->has_version = json_is_integer(version);
    buffer->version = json_integer_value(version);
}

static void say_if_lost(lsp *l, const mw_buffer *buffer) {
    if (!buffer || buffer->is_lost)
        lsp_log(&l->writer,
                "nothing is suggested in this file: it is over 16 MiB, all open files are over "
                "1 GiB, or an edit of it was malformed; opening it again may help");
}

void lsp_close_document(lsp *l, const json_t *parameters) {
    mw_buffer *buffer = lsp_document(l, parameters);
    if (buffer)
        mw_editor_close(&l->editor, buffer);
}

void lsp_open_document(lsp *l, const json_t *parameters) {
    const json_t *document = api_get(parameters, "textDocument"), *text = api_get(document, "text");
    const char *uri = json_string_value(api_get(document, "uri"));
    const char *language = json_string_value(api_get(document, "languageId"));
    char *path = lsp_path_of(uri);
    mw_buffer *buffer = NULL;
    lsp_close_document(l, parameters);
    if (uri && json_is_string(text))
        buffer = mw_editor_open(&l->editor, (mw_opened){uri, path, language, text_of(text)});
    if (buffer)
        read_version(buffer, parameters);
    say_if_lost(l, buffer);
    free(path);
}

/* One without a range is the whole text. */
static void apply_change(lsp *l, mw_buffer *buffer, const json_t *change, bool is_by_hand) {
    const json_t *range = api_get(change, "range"), *text = api_get(change, "text");
    mw_replacement r = {.end = buffer->text.count, .with = text_of(text), .is_by_hand = is_by_hand};
    bool is_readable = json_is_string(text);
    if (is_readable && range)
        is_readable =
            !buffer->is_lost && lsp_offsets(l, mw_buffer_text(buffer), range, &r.begin, &r.end);
    if (is_readable)
        mw_editor_change(&l->editor, buffer, r);
    else
        mw_editor_lose(&l->editor, buffer);
}

void lsp_change_document(lsp *l, const json_t *parameters) {
    const json_t *changes = api_get(parameters, "contentChanges");
    mw_buffer *buffer = lsp_document(l, parameters);
    if (!buffer)
        return;
    bool was_lost = buffer->is_lost;
    read_version(buffer, parameters);
    for (size_t i = 0; i < json_array_size(changes); i++)
        apply_change(l, buffer, json_array_get(changes, i),
                     json_array_size(changes) <= MOST_CURSORS);
    if (!was_lost)
        say_if_lost(l, buffer);
    l->last_key = mw_now();
}

void lsp_order_cells(lsp *l, const json_t *parameters) {
    const json_t *cells = api_get(parameters, "cells");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        mw_buffer *cell = buffer_of(l, json_array_get(cells, i));
        if (!cell)
            continue;
        mw_strings_clear(&cell->earlier_cells);
        for (size_t at = i - MW_MIN(i, MOST_EARLIER_CELLS); at < i; at++)
            if (!mw_strings_add(&cell->earlier_cells, text_of(json_array_get(cells, at))))
                break;
    }
}

void lsp_lose_changed_document(lsp *l, mw_text message) {
    if (!memmem(message.bytes, message.length, "didChange", strlen("didChange")))
        return;
    for (size_t i = 0; i < l->editor.buffers.all.count; i++) {
        mw_buffer *buffer = l->editor.buffers.all.at[i];
        if (memmem(message.bytes, message.length, buffer->id, strlen(buffer->id))) {
            mw_editor_lose(&l->editor, buffer);
            say_if_lost(l, buffer);
        }
    }
}

/* ---- Requests ---- */

static bool is_in_step(const mw_buffer *buffer, const json_t *version) {
    return !buffer->is_lost &&
           (!version || !buffer->has_version || json_integer_value(version) == buffer->version);
}

bool lsp_find_cursor(lsp *l, json_t *id, const json_t *parameters, const json_t *position,
                     lsp_cursor *cursor) {
    const json_t *document = api_get(parameters, "textDocument");
    cursor->buffer = lsp_document(l, parameters);
    if (cursor->buffer && !is_in_step(cursor->buffer, api_get(document, "version")))
        cursor->buffer = NULL;
    mw_text text = cursor->buffer ? mw_buffer_text(cursor->buffer) : (mw_text){"", 0};
    if (json_is_string(api_get(document, "uri")) && lsp_offset(l, text, position, &cursor->offset))
        return true;
    lsp_refuse(&l->writer, id, LSP_INVALID_PARAMS, "it needs a textDocument and a position");
    return false;
}
