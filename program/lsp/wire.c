#include "wire.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_HEADER_BYTES = 1 << 13
};

/* ---- Reading ---- */

/* With its blank line; 0 if that has not come. */
static size_t header_length(const char *bytes, size_t length) {
    for (size_t i = 1; i < length; i++)
        if (bytes[i] == '\n' &&
            (bytes[i - 1] == '\n' || (i > 1 && bytes[i - 1] == '\r' && bytes[i - 2] == '\n')))
            return i + 1;
    return 0;
}

/* The name may stand anywhere, so that what is left of a broken message does not spoil the next. */
static bool read_length(const char *header, size_t length, size_t *body) {
    static const char name[] = "content-length:";
    bool found = false;
    for (size_t at = 0; at + sizeof name < length; at++) {
        if (strncasecmp(header + at, name, sizeof name - 1) != 0)
            continue;
        const char *digits = header + at + sizeof name - 1;
        digits += strspn(digits, " \t");
        size_t count = strspn(digits, "0123456789");
        found = count > 0 && count <= 10 && digits[count] && strchr(" \r\n", digits[count]);
        *body = found ? (size_t)strtoull(digits, NULL, 10) : 0;
    }
    return found;
}

static void drop_what_was_read(lsp_reader *reader) {
    mw_bytes *buffer = &reader->buffer;
    if (reader->start)
        memmove(buffer->at, buffer->at + reader->start, buffer->count - reader->start);
    buffer->count -= reader->start;
    reader->start = 0;
    if (!buffer->count && buffer->capacity > 1 << 20) {
        free(buffer->at);
        *buffer = (mw_bytes){0};
    }
}

lsp_frame lsp_next_frame(lsp_reader *reader, mw_text *body) {
    size_t skipped = MW_MIN(reader->skipping, reader->buffer.count - reader->start), length = 0;
    reader->skipping -= skipped;
    reader->start += skipped;
    size_t held = reader->buffer.count - reader->start;
    const char *bytes = held ? reader->buffer.at + reader->start : "";
    size_t header = header_length(bytes, MW_MIN(held, MAX_HEADER_BYTES));
    if (!header && held >= MAX_HEADER_BYTES) {
        reader->start += MAX_HEADER_BYTES - 256; /* a real header may have begun at its end */
        return LSP_BAD_HEADER;
    }
    if (header && !read_length(bytes, header, &length)) {
        reader->start += header;
        return LSP_BAD_HEADER;
    }
    if (length > LSP_MAX_MESSAGE_BYTES) {
        reader->skipping = header + length;
        return LSP_TOO_LONG;
    }
    if (!header || held < header + length) {
        drop_what_was_read(reader);
        return LSP_LATER;
    }
    *body = (mw_text){bytes + header, length};
    reader->start += header + length;
    return LSP_MESSAGE;
}

/* ---- Writing ---- */

/* A client that no longer reads has gone, which the end of its input will tell. */
static void write_all(int file, const char *bytes, size_t length) {
    while (length) {
        ssize_t written = write(file, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        length -= (size_t)written;
    }
}

static void write_message(lsp_writer *writer, json_t *message) {
    api_set_text(message, "jsonrpc", "2.0");
    char *body = mw_dump_json(message), header[48];
    if (!body)
        return;
    int length = snprintf(header, sizeof header, "Content-Length: %zu\r\n\r\n", strlen(body));
    pthread_mutex_lock(&writer->lock);
    write_all(writer->file, header, (size_t)length);
    write_all(writer->file, body, strlen(body));
    pthread_mutex_unlock(&writer->lock);
    free(body);
}

static void write_response(lsp_writer *writer, json_t *id, const char *name, json_t *value) {
    json_t *message = json_object();
    api_set(message, "id", id ? json_incref(id) : json_null());
    api_set(message, name, value);
    write_message(writer, message);
}

void lsp_reply(lsp_writer *writer, json_t *id, json_t *result) {
    write_response(writer, id, "result", result);
}

static json_t *with_message(const char *name, int number, const char *message) {
    json_t *object = json_pack("{si}", name, number);
    api_set_text(object, "message", message);
    return object;
}

void lsp_refuse(lsp_writer *writer, json_t *id, int code, const char *message) {
    write_response(writer, id, "error", with_message("code", code, message));
}

void lsp_send(lsp_writer *writer, json_t *id, const char *method, json_t *parameters) {
    json_t *message = json_object();
    if (id)
        json_object_set(message, "id", id);
    api_set_text(message, "method", method);
    api_set(message, "params", parameters);
    write_message(writer, message);
}

static void show(lsp_writer *writer, int type, const char *message) {
    char text[600];
    snprintf(text, sizeof text, "midword: %s", message);
    lsp_send(writer, NULL, "window/showMessage", with_message("type", type, text));
}

void lsp_complain(lsp_writer *writer, const char *message) {
    show(writer, 1, message);
}

void lsp_warn(lsp_writer *writer, const char *message) {
    show(writer, 2, message);
}

void lsp_log(lsp_writer *writer, const char *message) {
    lsp_send(writer, NULL, "window/logMessage", with_message("type", 3, message));
}

void lsp_progress(lsp_writer *writer, const char *token, const char *kind, const char *message,
                  uint64_t percent) {
    if (!writer->shows_progress) {
        if (strcmp(kind, "report") != 0)
            lsp_log(writer, message);
        return;
    }
    json_t *value = json_pack("{ss}", "kind", kind);
    api_set_text(value, "message", message);
    if (!strcmp(kind, "begin")) {
        json_t *id = json_string(token);
        lsp_send(writer, id, "window/workDoneProgress/create", json_pack("{ss}", "token", token));
        json_decref(id);
        api_set_text(value, "title", "midword");
    }
    if (strcmp(kind, "end") != 0)
        api_set_count(value, "percentage", percent);
    lsp_send(writer, NULL, "$/progress", json_pack("{ssso}", "token", token, "value", value));
}
