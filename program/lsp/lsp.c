/* The loop. It handles whatever messages have come, and otherwise gives the scheduler a turn. */
#include "lsp.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "loader.h"
#include "messages.h"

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

/* In milliseconds; -1 for as long as it takes. */
static int patience(lsp *l, const loader *d) {
    const double longest = 86400; /* so that the milliseconds fit */
    double seconds =
        fmin(mw_scheduler_patience(&l->editor.scheduler), loader_bedtime(d) - mw_now());
    if (d->options->client)
        seconds = fmin(seconds, CLIENT_CHECK_SECONDS);
    return isinf(seconds) ? -1 : (int)ceil(1000 * fmin(fmax(seconds, 0), longest));
}

static void work(lsp *l, loader *d) {
    bool has_client_left = d->options->client && kill(d->options->client, 0) != 0 && errno == ESRCH;
    if (has_client_left)
        l->exited = true;
    else if (mw_now() >= loader_bedtime(d) && !mw_editor_is_busy(&l->editor))
        loader_sleep(d);
    else
        mw_scheduler_turn(&l->editor.scheduler);
}

static void refuse_what_cannot_run(lsp *l) {
    if (l->load_error.status != MW_OK)
        mw_ghost_end_all(&l->editor, NULL, &l->load_error);
    else if (l->settings_error.status != MW_OK)
        mw_ghost_end_all(&l->editor, NULL, &l->settings_error);
}

static mw_status serve(lsp *l, loader *d, mw_error *error) {
    while (!l->exited) {
        MW_TRY(loader_wake(d, error));
        refuse_what_cannot_run(l);
        const mw_indexer *indexer = l->editor.workspace.indexer;
        struct pollfd files[] = {
            {.fd = STDIN_FILENO, .events = POLLIN},
            {.fd = d->is_loading ? d->done[0] : -1, .events = POLLIN},
            {.fd = indexer ? mw_indexer_descriptor(indexer) : -1, .events = POLLIN}};
        poll(files, MW_COUNT(files), patience(l, d));
        if (files[1].revents)
            loader_finish(d);
        else if (files[0].revents)
            MW_TRY(read_input(l, error));
        else
            work(l, d);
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
    lsp_init(&l, output, options->settings, has_input);
    mw_status status = serve(&l, &d, error);
    *clean = l.shut_down;
    if (d.is_loading) /* a download may take long to notice, and resumes next time */
        _exit(!*clean);
    lsp_release(&l);
    mw_model_free(l.model);
    close(output);
    return status;
}
