/* The loop. Input comes first, then what a person waits for, and then work that can wait. */
#include "lsp.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "asks.h"
#include "loader.h"
#include "messages.h"
#include "project.h"

enum {
    READ_BYTES = 1 << 19,
    CLIENT_CHECK_SECONDS = 2
};

static mw_status read_input(lsp *l, mw_error *error) {
    mw_bytes *unread = &l->reader.buffer;
    MW_ALLOCATED(MW_RESERVE(unread, unread->count + READ_BYTES), error);
    ssize_t got = read(STDIN_FILENO, unread->at + unread->count, READ_BYTES);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return MW_OK;
    l->exited = got <= 0;
    unread->count += (size_t)MW_MAX(got, 0);
    lsp_handle_messages(l);
    return MW_OK;
}

static bool has_input(void *unused) {
    (void)unused;
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) != 0;
}

static bool has_background_work(const lsp *l) {
    return l->model && (scheduler_has_idle_work(&l->scheduler) || l->asks[ASK_EDIT] ||
                        l->asks[ASK_ACTION] || l->asks[ASK_READ]);
}

/* In milliseconds; -1 for as long as it takes. */
static int patience(const lsp *l, const loader *d) {
    double seconds =
        fmin(loader_bedtime(d) - mw_now(), d->options->client ? CLIENT_CHECK_SECONDS : INFINITY);
    if (has_background_work(l))
        return SCHEDULER_QUIET_MS;
    return isinf(seconds) ? -1 : (int)ceil(1000 * fmin(fmax(seconds, 0), 86400));
}

/* Returns whether a request has begun. */
static bool use_quiet_time(lsp *l, loader *d) {
    if (d->options->client && kill(d->options->client, 0) != 0 && errno == ESRCH)
        l->exited = true;
    else if (l->model && scheduler_has_idle_work(&l->scheduler))
        mw_session_idle(l->scheduler.session, has_input, NULL);
    else if (has_background_work(l))
        return asks_start(l, true);
    else if (mw_now() >= loader_bedtime(d))
        loader_sleep(d);
    return false;
}

/* A pass that nobody waits for gives way to a key at once. */
static bool step(lsp *l) {
    asks_start(l, false);
    return l->model &&
           scheduler_step_unless(&l->scheduler, asks_only_in_background(l) ? has_input : NULL);
}

static mw_status serve(lsp *l, loader *d, mw_error *error) {
    for (bool busy = false; !l->exited;) {
        MW_TRY(loader_wake(d, error));
        bool takes_files = l->workspace && asks_only_in_background(l);
        struct pollfd files[] = {
            {.fd = STDIN_FILENO, .events = POLLIN},
            {.fd = d->is_loading ? d->done[0] : -1, .events = POLLIN},
            {.fd = takes_files ? workspace_descriptor(l->workspace) : -1, .events = POLLIN}};
        poll(files, MW_COUNT(files), busy ? 0 : patience(l, d));
        if (files[2].revents && !files[0].revents)
            lsp_follow_project(l);
        if (files[1].revents)
            loader_finish(d);
        if (files[0].revents)
            MW_TRY(read_input(l, error));
        if (files[0].revents || files[1].revents)
            busy = true;
        else
            busy = busy ? step(l) : use_quiet_time(l, d);
    }
    return MW_OK;
}

mw_status lsp_run(const lsp_options *options, bool *clean, mw_error *error) {
    /* Whatever a library prints goes to standard error, and cannot break a message. */
    int output = dup(STDOUT_FILENO);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return mw_fail(error, MW_ERROR_IO, "cannot use standard output: %s", strerror(errno));
    lsp l;
    loader d = {.server = &l, .options = options};
    lsp_init(&l, output, options->settings);
    mw_status status = serve(&l, &d, error);
    *clean = l.shut_down;
    if (d.is_loading) /* a download may take long to notice, and resumes next time */
        _exit(!*clean);
    lsp_release(&l);
    mw_model_free(l.model);
    close(output);
    return status;
}
