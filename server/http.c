/* A request's life on its connection's thread. */
#include "http.h"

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
    double deadline;  /* for the body */
    mw_bytes writing; /* events taken from the exchange */
    size_t written;
    bool ended;
} request;

/* ---- Replies ---- */

static enum MHD_Result send_response(request *r, unsigned status, const char *type,
                                     struct MHD_Response *response) {
    const char *origin = allowed_origin(r->x.server, r->connection);
    bool posts = r->route && r->route->protocol && r->route->protocol->read;
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
        {"Access-Control-Allow-Origin", origin},
        {"Access-Control-Allow-Methods", origin && r->preflight ? "GET, POST" : NULL},
        {"Access-Control-Allow-Headers",
         origin && r->preflight ? "Authorization, Content-Type, *" : NULL},
        {"Allow", status != MHD_HTTP_METHOD_NOT_ALLOWED ? NULL
                  : posts                               ? "POST"
                                                        : "GET, HEAD"},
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
                     json_text(exchange_error(&r->x)));
}

static double ping_seconds(const request *r) {
    return fmin(5, (double)r->x.server->options.idle_timeout / 2);
}

/* Tabby needs `content` and `stop` in every one of llama-server's events. */
static bool add_error_event(request *r) {
    json_t *event = exchange_error(&r->x);
    if (!r->x.protocol->openai)
        json_object_update_new(event, json_pack("{sssb}", "content", "", "stop", true));
    char *text = json_text(event);
    bool stored = text && MW_APPEND(&r->writing, "data: ", 6) &&
                  MW_APPEND(&r->writing, text, strlen(text)) && MW_APPEND(&r->writing, "\n\n", 2);
    free(text);
    return stored;
}

static bool take_events(request *r) {
    exchange *x = &r->x;
    mw_bytes emptied = {r->writing.at, 0, r->writing.capacity};
    driver_wait(x, ping_seconds(r));
    pthread_mutex_lock(&x->server->lock);
    r->writing = x->events;
    x->events = emptied;
    r->ended = x->done;
    bool abandoned = x->abandoned;
    pthread_mutex_unlock(&x->server->lock);
    r->written = 0;
    if (r->ended && x->error.status != MW_OK)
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

/* A stream's headers wait for its first event, so that an early failure gets its own status. */
static bool wait_for_samples(request *r) {
    MHD_set_connection_option(r->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    bool done;
    do
        done = driver_wait(&r->x, ping_seconds(r));
    while (!done && !r->x.streams);
    MHD_set_connection_option(r->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)r->x.server->options.idle_timeout);
    return done;
}

static enum MHD_Result answer_protocol(request *r) {
    exchange *x = &r->x;
    if (exchange_read(x, r->body) != MW_OK)
        return send_error(r);
    if (x->samples.count &&
        (driver_submit(x) != MW_OK || (wait_for_samples(r) && x->error.status != MW_OK)))
        return send_error(r);
    if (x->streams)
        return send_response(
            r, MHD_HTTP_OK, "text/event-stream",
            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1 << 14, write_stream, r, NULL));
    json_t *reply = exchange_reply(x);
    return reply ? send_text(r, MHD_HTTP_OK, "application/json", json_text(reply)) : send_error(r);
}

static enum MHD_Result answer(request *r) {
    const route *to = r->route;
    if (r->x.error.status != MW_OK)
        return send_error(r);
    if (r->preflight)
        return send_text(r, MHD_HTTP_NO_CONTENT, NULL, strdup(""));
    if (to->protocol)
        return answer_protocol(r);
    if (!to->file)
        return send_text(r, MHD_HTTP_OK, to->type, metrics_text(r->x.server));
    return send_response(
        r, MHD_HTTP_OK, to->type,
        MHD_create_response_from_buffer(to->file_size, (void *)to->file, MHD_RESPMEM_PERSISTENT));
}

/* ---- Requests ---- */

static void refuse(request *r, unsigned status, const char *message) {
    if (r->x.error.status != MW_OK)
        return;
    r->x.status = status;
    mw_describe(&r->x.error, MW_ERROR_ARGUMENT, "%s", message);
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
    r->x.protocol = r->route                   ? r->route->protocol
                    : strncmp(path, "/v1/", 4) ? NULL
                                               : &unknown_openai;
    bool posts = r->x.protocol && r->x.protocol->read;
    guard_request(&r->x, r->connection, !r->preflight && !(r->route && r->route->keyless));
    if (!r->route)
        refuse(r, MHD_HTTP_NOT_FOUND, "there is no such route; /openapi.yaml lists them");
    else if (!r->preflight && strcmp(method, posts ? "POST" : "GET") != 0 &&
             (posts || strcmp(method, "HEAD") != 0))
        refuse(r, MHD_HTTP_METHOD_NOT_ALLOWED,
               posts ? "this route takes POST" : "this route takes GET");
    const char *length = request_header(r->connection, "Content-Length");
    unsigned long long declared = length ? strtoull(length, NULL, 10) : 0;
    check_size(r, declared);
    bool asks_first = request_header(r->connection, "Expect");
    return r->x.error.status != MW_OK && (asks_first || declared > MAX_DROPPED_BYTES)
               ? send_error(r)
               : MHD_YES;
}

static enum MHD_Result read_body(request *r, const char *data, size_t size) {
    check_size(r, r->received += size);
    if (r->x.error.status == MW_OK && !MW_APPEND(&r->body, data, size))
        refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR, "out of memory");
    return r->received > MAX_DROPPED_BYTES || mw_now() > r->deadline ? MHD_NO : MHD_YES;
}

static void count_exchange(server *s, int change) {
    pthread_mutex_lock(&s->lock);
    s->open_exchanges += (size_t)change;
    pthread_mutex_unlock(&s->lock);
}

static request *new_request(server *s, struct MHD_Connection *connection) {
    request *r = calloc(1, sizeof *r);
    if (!r || pthread_cond_init(&r->x.changed, NULL) != 0) {
        free(r);
        return NULL;
    }
    r->connection = connection;
    r->deadline = mw_now() + (double)s->options.idle_timeout;
    r->x.server = s;
    r->x.socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    count_exchange(s, 1);
    return r;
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
    return count ? read_body(*state, data, count) : answer(*state);
}

void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode why) {
    request *r = *state;
    (void)connection, (void)why;
    if (!r)
        return;
    driver_withdraw(&r->x);
    exchange_release(&r->x);
    pthread_cond_destroy(&r->x.changed);
    free(r->body.at);
    free(r->writing.at);
    free(r);
    *state = NULL;
    count_exchange(user, -1);
}
