/* The loop, and the thread that loads the model meanwhile. */
#include "lsp.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "asks.h"
#include "messages.h"

enum {
    /* Messages are read between passes, so a long file is read in short ones. */
    PASS_TOKENS = 64,
    QUEUE = 4096,
    READ_BYTES = 1 << 20
};

typedef struct {
    lsp *server;
    const lsp_options *options;
    pthread_t thread;
    int done[2]; /* a pipe, which the thread closes */
    enum {
        NOT_STARTED,
        LOADING,
        OVER
    } stage;
    uint64_t percent;
    mw_model *model;
    mw_error error;
} loader;

/* ---- Loading ---- */

static void show_progress(const loader *d, const char *kind, const char *message) {
    lsp_writer *writer = &d->server->writer;
    if (!d->server->shows_progress) {
        if (strcmp(kind, "report") != 0)
            lsp_log(writer, message);
        return;
    }
    json_t *value = json_pack("{ss}", "kind", kind);
    api_set_text(value, "message", message);
    if (!strcmp(kind, "begin"))
        api_set_text(value, "title", "midword");
    if (strcmp(kind, "end") != 0)
        api_set_count(value, "percentage", d->percent);
    lsp_send(writer, NULL, "$/progress", json_pack("{ssso}", "token", "load", "value", value));
}

static bool on_progress(void *user, const char *what, uint64_t done, uint64_t total) {
    loader *d = user;
    uint64_t percent = total ? MW_MIN(100 * done / total, 100) : 0;
    if (percent != d->percent) {
        d->percent = percent;
        show_progress(d, "report", what);
    }
    return true;
}

static void *load(void *user) {
    loader *d = user;
    mw_model_options options = d->options->model_options;
    options.progress = on_progress;
    options.user = d;
    options.pass_tokens = PASS_TOKENS;
    mw_model_open(d->options->model, &options, &d->model, &d->error);
    close(d->done[1]);
    return NULL;
}

static mw_status start_loading(loader *d, mw_error *error) {
    if (d->server->shows_progress) {
        json_t *id = json_string("progress");
        lsp_send(&d->server->writer, id, "window/workDoneProgress/create",
                 json_pack("{ss}", "token", "load"));
        json_decref(id);
    }
    show_progress(d, "begin", "loading the model");
    if (pipe(d->done) != 0 || pthread_create(&d->thread, NULL, load, d) != 0)
        return mw_fail(error, MW_ERROR_IO, "cannot start a thread to load the model");
    d->stage = LOADING;
    return MW_OK;
}

static void finish_loading(loader *d) {
    lsp *l = d->server;
    pthread_join(d->thread, NULL);
    close(d->done[0]);
    d->stage = OVER;
    l->model = d->model;
    if (l->model) {
        char ready[100];
        snprintf(ready, sizeof ready, "ready; the kernels are %s", mw_model_kernels(l->model));
        show_progress(d, "end", ready);
        scheduler_init(&l->scheduler, mw_model_session(l->model), QUEUE);
    } else {
        show_progress(d, "end", "failed");
        l->load_error = d->error;
        lsp_complain(&l->writer, d->error.message);
    }
    asks_resume(l);
}

/* ---- The loop ---- */

static mw_status read_input(lsp *l, mw_error *error) {
    mw_bytes *buffer = &l->reader.buffer;
    MW_ALLOCATED(MW_RESERVE(buffer, buffer->count + READ_BYTES / 2), error);
    ssize_t got = read(STDIN_FILENO, buffer->at + buffer->count, READ_BYTES / 2);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return MW_OK;
    l->exited = got <= 0;
    buffer->count += (size_t)MW_MAX(got, 0);
    lsp_handle_messages(l);
    return MW_OK;
}

static bool has_input(void *unused) {
    (void)unused;
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) != 0;
}

static int patience(const lsp *l, bool busy) {
    if (busy)
        return 0;
    return l->model && scheduler_has_idle_work(&l->scheduler) ? SCHEDULER_QUIET_MS : -1;
}

/* Input comes before passes, so that no pass is spent on what a newer message replaces. */
static mw_status serve(lsp *l, loader *d, mw_error *error) {
    for (bool busy = false; !l->exited;) {
        if (l->initialized && d->stage == NOT_STARTED)
            MW_TRY(start_loading(d, error));
        struct pollfd files[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                                 {.fd = d->stage == LOADING ? d->done[0] : -1, .events = POLLIN}};
        int ready = poll(files, MW_COUNT(files), patience(l, busy));
        if (ready == 0 && !busy)
            mw_session_idle(l->scheduler.session, has_input, NULL);
        if (files[1].revents)
            finish_loading(d);
        if (files[0].revents)
            MW_TRY(read_input(l, error));
        busy = l->model && (ready != 0 || scheduler_step(&l->scheduler));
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
    if (d.stage == LOADING) /* a download may take long to notice, and resumes next time */
        _exit(!*clean);
    lsp_release(&l);
    mw_model_free(l.model);
    close(output);
    return status;
}
