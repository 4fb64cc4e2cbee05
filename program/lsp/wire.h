/* The protocol's framing: a header with Content-Length, a blank line, and a body. */
#ifndef MW_LSP_WIRE_H
#define MW_LSP_WIRE_H

#include <pthread.h>

#include "json.h"

enum {
    LSP_MAX_MESSAGE_BYTES = 128 << 20
};

typedef struct {
    mw_bytes buffer; /* the caller appends what it reads */
    size_t start;
    size_t skipping; /* bytes still to come of a body that is too long */
} lsp_reader;

typedef enum {
    LSP_MESSAGE,
    LSP_BAD_HEADER,
    LSP_TOO_LONG,
    LSP_LATER
} lsp_frame;

/* The body holds until the next call. */
lsp_frame lsp_next_frame(lsp_reader *reader, mw_text *body);

enum {
    LSP_PARSE_ERROR = -32700,
    LSP_INVALID_REQUEST = -32600,
    LSP_METHOD_NOT_FOUND = -32601,
    LSP_INVALID_PARAMS = -32602,
    LSP_NOT_INITIALIZED = -32002,
    LSP_CANCELLED = -32800,
    LSP_REQUEST_FAILED = -32803
};

/* Any thread may write. */
typedef struct {
    int file;
    pthread_mutex_t lock;
    bool shows_progress; /* the client does */
} lsp_writer;

/* These take the result or the parameters, and borrow the id, which may be NULL. */
void lsp_reply(lsp_writer *writer, json_t *id, json_t *result);
void lsp_refuse(lsp_writer *writer, json_t *id, int code, const char *message);
void lsp_send(lsp_writer *writer, json_t *id, const char *method, json_t *parameters);
/* Shows the user an error or a warning, or writes to the editor's log. */
void lsp_complain(lsp_writer *writer, const char *message);
void lsp_warn(lsp_writer *writer, const char *message);
void lsp_log(lsp_writer *writer, const char *message);
/* `kind` is "begin", "report" or "end". A client that shows no progress gets the two ends in its
 * log. */
void lsp_progress(lsp_writer *writer, const char *token, const char *kind, const char *message,
                  uint64_t percent);

#endif
