/* Starts and stops the server. */
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "caps.h"
#include "http.h"
#include "scheduler/thread.h"
#include "state.h"

/* After a signal, open requests have this long to finish by themselves. */
enum {
    GRACE_SECONDS = 3
};

/* What the watching thread can be told, a byte at a time. */
enum {
    SIGNALLED = 's',
    OVER = 'o'
};

/* A pipe to that thread. A signal handler can reach nothing but a global. */
static int news[2];

static void tell(char what) {
    (void)!write(news[1], &what, 1);
}

static void on_signal(int number) {
    int saved = errno;
    (void)number;
    tell(SIGNALLED);
    errno = saved;
}

/* Passes signals on to the scheduler, and closes late connections. A second signal gives no grace.
 */
static void *watch(void *user) {
    server *s = user;
    for (char what = 0; what != OVER;) {
        int milliseconds = (int)ceil(1000 * watchdog_sweep(&s->watchdog));
        if (poll(&(struct pollfd){.fd = news[0], .events = POLLIN}, 1, milliseconds) == 1 &&
            read(news[0], &what, 1) == 1 && what == SIGNALLED)
            mw_scheduler_stop(&s->scheduler,
                              mw_scheduler_is_stopping(&s->scheduler) ? 0 : GRACE_SECONDS);
    }
    return NULL;
}

/* ---- Where it listens ---- */

static mw_status open_socket(const server_options *options, int *listener, mw_error *error) {
    const int on = 1;
    struct addrinfo *found;
    MW_TRY(resolve_host(options, &found, error));
    *listener = socket(found->ai_family, SOCK_STREAM, 0);
    bool listens =
        *listener >= 0 && !setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
        !bind(*listener, found->ai_addr, found->ai_addrlen) && !listen(*listener, MAX_CONNECTIONS);
    if (!listens)
        mw_describe(error, MW_ERROR_IO, "cannot listen on %s, port %d: %s", options->host,
                    (int)options->port, strerror(errno));
    if (!listens && *listener >= 0)
        close(*listener);
    freeaddrinfo(found);
    return listens ? MW_OK : MW_ERROR_IO;
}

static void announce(const server *s, int listener) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[64] = "", port[8] = "";
    if (getsockname(listener, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    fprintf(stderr,
            strchr(host, ':') ? "midword: serving %s at http://[%s]:%s\n"
                              : "midword: serving %s at http://%s:%s\n",
            mw_model_name(s->model), host, port);
}

/* ---- Serving ---- */

/* Gives the last replies a moment to be written. */
static void wait_for_replies(server *s) {
    for (double deadline = mw_now() + 2; mw_now() < deadline && atomic_load(&s->open_exchanges);)
        nanosleep(&(struct timespec){0, 5000000}, NULL);
}

static mw_status serve(server *s, mw_error *error) {
    int listener;
    MW_TRY(open_socket(&s->options, &listener, error));
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, s, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, s, MHD_OPTION_NOTIFY_CONNECTION, on_connection, s,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)s->options.idle_timeout, MHD_OPTION_THREAD_STACK_SIZE,
        (size_t)MW_THREAD_STACK_BYTES, MHD_OPTION_END);
    if (!daemon)
        return mw_fail(error, MW_ERROR_IO, "cannot start the HTTP server");
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    announce(s, listener);
    mw_scheduler_run(&s->scheduler);
    wait_for_replies(s);
    MHD_stop_daemon(daemon);
    return MW_OK;
}

static void on_indexed(void *user, const mw_error *failure) {
    (void)user;
    if (failure)
        fprintf(stderr, "midword: %s\n", failure->message);
}

mw_status server_run(mw_model *model, const server_options *options, mw_error *error) {
    server s = {
        .model = model,
        .vocab = mw_model_vocab(model),
        .context = mw_session_context(mw_model_session(model)),
        .options = *options,
        .started = time(NULL),
        .salt = mw_random_seed(),
        .watchdog = {.lock = PTHREAD_MUTEX_INITIALIZER, .patience = (double)options->idle_timeout}};
    mw_scheduler_init(&s.scheduler, mw_model_session(model), (size_t)options->queue);
    s.scheduler.owner.on_indexed = on_indexed;
    pthread_t watcher;
    /* The pipe stays open, since a signal may come at any time until the program ends. */
    if (pipe(news) != 0 || fcntl(news[1], F_SETFL, O_NONBLOCK) != 0)
        return mw_fail(error, MW_ERROR_IO, "cannot make a pipe: %s", strerror(errno));
    if (pthread_create(&watcher, NULL, watch, &s) != 0)
        return mw_fail(error, MW_ERROR_IO, "cannot start a thread");
    mw_status status =
        options->project ? mw_indexer_start(options->project, &s.scheduler.indexer, error) : MW_OK;
    if (status == MW_OK)
        status = serve(&s, error);
    mw_indexer_stop(s.scheduler.indexer);
    tell(OVER);
    pthread_join(watcher, NULL);
    return status;
}
