/* A request's life on its connection's thread. */
#include "http.h"

#include "access.h"
#include "errors.h"
#include "replies.h"
#include "routes.h"
#include "samples.h"

/* Some clients read no reply until they have sent all, so this much is let in and dropped. */
enum {
    MAX_DROPPED_BYTES = 8 * MAX_BODY_BYTES
};

typedef struct {
    exchange x;
    struct MHD_Connection *connection;
    const route *route;
    bool preflight;
    mw_bytes body;
    size_t received;
    mw_bytes writing; /* events taken from the exchange */
    size_t written;
    bool ended;
} request;

/* ---- Replies ---- */

static enum MHD_Result send_response(request *r, unsigned status, const char *type,
                                     struct MHD_Response *response) {
    const char *origin = allowed_origin(r->x.server, r->connection);
    bool posts = r->route && r->route->protocol && r->route->protocol->read;
    const char *methods = posts ? "POST" : "GET, HEAD";
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
        {"Access-Control-Allow-Origin", origin},
        {"Access-Control-Allow-Methods", origin && r->preflight ? "GET, POST" : NULL},
        {"Access-Control-Allow-Headers",
         origin && r->preflight ? "Authorization, Content-Type, *" : NULL},
        {"Allow", status == MHD_HTTP_METHOD_NOT_ALLOWED ? methods : NULL},
        {"WWW-Authenticate", status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Retry-After", status == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : NULL},
        {"X-Midword-Note", r->x.without_fim ? NO_FIM_NOTE : NULL}};
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < MW_COUNT(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(r->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

/* Takes the text. */
static enum MHD_Result send_text(request *r, unsigned status, const char *type, char *text) {
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE) : NULL;
    if (!response)
        free(text);
    return send_response(r, status, type, response);
}

static enum MHD_Result send_error(request *r) {
    return send_text(r, exchange_status(&r->x), "application/json",
                     mw_dump_json(exchange_error(&r->x)));
}

static double ping_seconds(const request *r) {
    return fmin(5, (double)r->x.server->options.idle_timeout / 2);
}

/* Tabby needs `content` and `stop` in every one of llama-server's events. */
static bool add_error_event(request *r) {
    json_t *event = exchange_error(&r->x);
    if (!r->x.protocol->openai)
        json_object_update_new(event, json_pack("{sssb}", "content", "", "stop", true));
    char *text = mw_dump_json(event);
    bool stored = append_event(&r->writing, text);
    free(text);
    return stored;
}

static bool take_events(request *r) {
    exchange *x = &r->x;
    mw_bytes emptied = {r->writing.at, 0, r->writing.capacity};
    r->ended = samples_wait(x, ping_seconds(r));
    pthread_mutex_lock(&x->lock);
    r->writing = x->events;
    x->events = emptied;
    bool abandoned = x->abandoned;
    pthread_mutex_unlock(&x->lock);
    r->written = 0;
    if (r->ended && x->task.error.status != MW_OK)
        return add_error_event(r);
    return !abandoned && (r->writing.count || r->ended || MW_APPEND(&r->writing, ":\n\n", 3));
}

static ssize_t write_stream(void *user, uint64_t position, char *into, size_t room) {
    request *r = user;
    (void)position;
    if (r->written == r->writing.count && !r->ended && !take_events(r))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t count = MW_MIN(room, r->writing.count - r->written);
    if (!count)
        return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(into, r->writing.at + r->written, count);
    r->written += count;
    return (ssize_t)count;
}

static mw_status wait_for_samples(request *r) {
    MHD_set_connection_option(r->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    while (!samples_wait(&r->x, ping_seconds(r))) {
    }
    MHD_set_connection_option(r->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)r->x.server->options.idle_timeout);
    return error_of(&r->x)->status;
}

/* A stream's headers go at once, so a failure after its set-up is an event. */
static enum MHD_Result answer_protocol(request *r) {
    exchange *x = &r->x;
    if (exchange_read(x, r->body) != MW_OK || (x->sample_count && samples_submit(x) != MW_OK))
        return send_error(r);
    if (x->streams)
        return send_response(
            r, MHD_HTTP_OK, "text/event-stream",
            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1 << 14, write_stream, r, NULL));
    json_t *reply = !x->sample_count || wait_for_samples(r) == MW_OK ? x->protocol->reply(x) : NULL;
    return reply ? send_text(r, MHD_HTTP_OK, "application/json", mw_dump_json(reply))
                 : send_error(r);
}

static enum MHD_Result answer(request *r) {
    const route *to = r->route;
    if (error_of(&r->x)->status != MW_OK)
        return send_error(r);
    if (r->preflight)
        return send_text(r, MHD_HTTP_NO_CONTENT, NULL, strdup(""));
    if (to->protocol)
        return answer_protocol(r);
    if (to->page)
        return send_text(r, MHD_HTTP_OK, to->type, to->page(r->x.server));
    return send_response(
        r, MHD_HTTP_OK, to->type,
        MHD_create_response_from_buffer(to->file_size, (void *)to->file, MHD_RESPMEM_PERSISTENT));
}

/* ---- Requests ---- */

static void refuse(request *r, unsigned status, const char *message) {
    if (error_of(&r->x)->status != MW_OK)
        return;
    r->x.status = status;
    mw_describe(error_of(&r->x), MW_ERROR_ARGUMENT, "%s", message);
}

static void check_size(request *r, unsigned long long size) {
    _Static_assert(MAX_BODY_BYTES == 4 << 20, "the message below names the limit");
    if (size > MAX_BODY_BYTES)
        refuse(r, 413, "the body is over the limit of 4 MiB");
}

static enum MHD_Result read_headers(request *r, const char *path, const char *method) {
    static const protocol unknown_openai = {.openai = true};
    r->route = find_route(path);
    r->preflight = !strcmp(method, "OPTIONS");
    if (r->route) {
        r->x.protocol = r->route->protocol;
        r->x.question = r->route->question;
    } else if (!strncmp(path, "/v1/", 4)) {
        r->x.protocol = &unknown_openai;
    }
    bool posts = r->x.protocol && r->x.protocol->read;
    check_access(&r->x, r->connection, !r->preflight && !(r->route && r->route->keyless));
    if (!r->route)
        refuse(r, MHD_HTTP_NOT_FOUND, advice_for_path(path));
    else if (!r->preflight && strcmp(method, posts ? "POST" : "GET") != 0 &&
             (posts || strcmp(method, "HEAD") != 0))
        refuse(r, MHD_HTTP_METHOD_NOT_ALLOWED,
               posts ? "this route takes POST" : "this route takes GET");
    const char *length = request_header(r->connection, "Content-Length");
    unsigned long long declared = length ? strtoull(length, NULL, 10) : 0;
    check_size(r, declared);
    bool asks_first = request_header(r->connection, "Expect");
    return error_of(&r->x)->status != MW_OK && (asks_first || declared > MAX_DROPPED_BYTES)
               ? send_error(r)
               : MHD_YES;
}

static enum MHD_Result read_body(request *r, const char *data, size_t size) {
    r->received += size;
    check_size(r, r->received);
    if (error_of(&r->x)->status == MW_OK && !MW_APPEND(&r->body, data, size))
        refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR, "out of memory");
    return r->received > MAX_DROPPED_BYTES ? MHD_NO : MHD_YES;
}

static int socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void expect_request(server *s, struct MHD_Connection *connection, bool expects) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    watchdog_expect(&s->watchdog, info->socket_context, expects);
}

static request *new_request(server *s, struct MHD_Connection *connection) {
    request *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    r->connection = connection;
    exchange_init(&r->x, s, socket_of(connection));
    atomic_fetch_add(&s->open_exchanges, 1);
    expect_request(s, connection, true); /* the body has its own time */
    return r;
}

void on_connection(void *user, struct MHD_Connection *connection, void **context,
                   enum MHD_ConnectionNotificationCode event) {
    server *s = user;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *context = watchdog_watch(&s->watchdog, socket_of(connection));
    else
        watchdog_forget(&s->watchdog, *context);
}

enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *data, size_t *size,
                           void **state) {
    (void)version;
    if (!*state) {
        *state = new_request(user, connection);
        return *state ? read_headers(*state, path, method) : MHD_NO;
    }
    size_t count = *size;
    *size = 0;
    if (count)
        return read_body(*state, data, count);
    expect_request(user, connection, false);
    return answer(*state);
}

void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why) {
    request *r = *state;
    server *s = user;
    (void)why;
    if (!r)
        return;
    samples_withdraw(&r->x);
    exchange_release(&r->x);
    free(r->body.at);
    free(r->writing.at);
    free(r);
    *state = NULL;
    expect_request(s, connection, true);
    atomic_fetch_sub(&s->open_exchanges, 1);
}
