#include "loader.h"

#include <stdio.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "scheduler/thread.h"
#include "settings.h"
#include "status.h"

enum {
    /* Messages are read between passes, so a long file is read in short ones. */
    PASS_TOKENS = 64,
    PATIENCE = 10 /* after a failure it waits so many times as long as that took */
};

static bool on_progress(void *user, const char *what, uint64_t done, uint64_t total) {
    loader *d = user;
    uint64_t percent = total ? MW_MIN(100 * done / total, 100) : 0;
    if (percent != d->percent)
        lsp_progress(&d->server->writer, "load", "report", what, percent);
    d->percent = percent;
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

mw_status loader_wake(loader *d, mw_error *error) {
    lsp *l = d->server;
    if (l->model || d->is_loading || l->last_key <= d->wakes_after)
        return MW_OK;
    d->percent = 0;
    lsp_progress(&l->writer, "load", "begin", "loading the model", 0);
    if (pipe(d->done) != 0 || !mw_thread_start(&d->thread, load, d))
        return mw_fail(error, MW_ERROR_IO, "cannot start a thread to load the model");
    d->is_loading = true;
    d->began = mw_now();
    l->is_asleep = false;
    l->load_error.status = MW_OK;
    return MW_OK;
}

/* A later key tries again, and the same cause is shown only once. */
static void note_failure(loader *d) {
    lsp *l = d->server;
    lsp_progress(&l->writer, "load", "end", "failed", 0);
    if (strcmp(d->complaint.message, d->error.message) != 0)
        lsp_complain(&l->writer, d->error.message);
    l->load_error = d->complaint = d->error;
    d->wakes_after = mw_now() + PATIENCE * (mw_now() - d->began);
}

void loader_finish(loader *d) {
    lsp *l = d->server;
    char ready[100];
    pthread_join(d->thread, NULL);
    close(d->done[0]);
    d->is_loading = false;
    l->model = d->model;
    l->last_key = mw_now();
    if (!l->model) {
        note_failure(d);
        return;
    }
    d->complaint = (mw_error){0};
    snprintf(ready, sizeof ready, "ready; the kernels are %s", mw_model_kernels(l->model));
    lsp_progress(&l->writer, "load", "end", ready, 100);
    lsp_apply_settings(l);
    mw_editor_set_session(&l->editor, mw_model_session(l->model));
}

double loader_bedtime(const loader *d) {
    double seconds = lsp_sleep_seconds(d->server);
    return d->server->model && seconds ? d->server->last_key + seconds : INFINITY;
}

void loader_sleep(loader *d) {
    lsp *l = d->server;
    lsp_end_indexing(l);
    mw_editor_set_session(&l->editor, NULL);
    mw_model_free(l->model);
    l->model = NULL;
    l->is_asleep = true;
    d->wakes_after = mw_now();
    lsp_log(&l->writer, "asleep until the next key");
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
