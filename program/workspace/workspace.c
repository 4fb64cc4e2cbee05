#include "workspace.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* A queue, from which the first so many have been taken. */
typedef struct {
    MW_ARRAY(mw_file_change) all;
    size_t taken;
} changes;

struct workspace {
    mw_project *project;
    mw_folders *folders;
    pthread_t thread;
    int news[2];
    MW_ARRAY(char *) open; /* names; the thread's own */
    bool has_failed;       /* the session's own */

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t roused;
    changes from_editor; /* one without a text was closed */
    changes finished;
    char *near;
    bool wants_scan, is_busy, is_too_large, is_stopping;
    double next_look;
    double reads_until; /* so that a stream of notices cannot keep it scanning */
    size_t done, waiting;
};

static void tell(const workspace *w) {
    ssize_t ignored = write(w->news[1], "", 1); /* a full pipe has been told already */
    (void)ignored;
}

static size_t count_of(const changes *queue) {
    return queue->all.count - queue->taken;
}

static mw_file_change take_first(changes *queue) {
    mw_file_change first = queue->all.at[queue->taken++];
    if (!count_of(queue)) {
        queue->taken = queue->all.count = 0;
        MW_SHRINK(&queue->all);
    }
    return first;
}

/* ---- The thread. These are called without the lock. ---- */

static size_t find_open(const workspace *w, const char *name) {
    size_t at = 0;
    while (at < w->open.count && strcmp(w->open.at[at], name) != 0)
        at++;
    return at;
}

static void finish(workspace *w, mw_file_change change) {
    mw_read_change(w->folders, w->project->vocab, &change);
    pthread_mutex_lock(&w->lock);
    if (!change.name || !MW_PUSH(&w->finished.all, change))
        mw_release_change(&change);
    pthread_mutex_unlock(&w->lock);
}

static void follow_editor(workspace *w, mw_file_change change) {
    size_t at = find_open(w, change.name);
    if (change.text.at && at == w->open.count && MW_RESERVE(&w->open, at + 1) &&
        (w->open.at[at] = strdup(change.name)))
        w->open.count++;
    if (!change.text.at && at < w->open.count) {
        free(w->open.at[at]);
        w->open.at[at] = w->open.at[--w->open.count];
    }
    mw_folders_forget(w->folders, change.name);
    change.is_gone = !change.text.at || mw_folders_leave_out(w->folders, change.name);
    finish(w, change);
}

/* An open file may have come to be ignored meanwhile. */
static void scan(workspace *w, char *near) {
    double began = mw_now();
    mw_folders_scan(w->folders, near, NULL);
    free(near);
    for (size_t i = 0; i < w->open.count; i++) {
        char *name = mw_folders_leave_out(w->folders, w->open.at[i]) ? strdup(w->open.at[i]) : NULL;
        if (name)
            finish(w, (mw_file_change){.name = name, .is_gone = true});
    }
    pthread_mutex_lock(&w->lock);
    w->next_look = mw_now() + fmax(2, 50 * (mw_now() - began)); /* so it takes 2% of a processor */
    w->reads_until = mw_now() + (mw_now() - began);
    w->is_too_large = w->folders->is_too_large;
    pthread_mutex_unlock(&w->lock);
}

static void read_next(workspace *w) {
    mw_file_change change = mw_folders_next(w->folders);
    if (find_open(w, change.name) < w->open.count)
        mw_release_change(&change);
    else
        finish(w, change);
}

/* Call with the lock, which is let go meanwhile. */
static void do_one_thing(workspace *w) {
    mw_file_change change =
        count_of(&w->from_editor) ? take_first(&w->from_editor) : (mw_file_change){0};
    bool scans = !change.name && w->wants_scan && (!w->waiting || mw_now() > w->reads_until);
    char *near = scans && w->near ? strdup(w->near) : NULL;
    w->wants_scan &= !scans;
    w->is_busy = true;
    pthread_mutex_unlock(&w->lock);
    if (change.name)
        follow_editor(w, change);
    else if (scans)
        scan(w, near);
    else
        read_next(w);
    pthread_mutex_lock(&w->lock);
    w->is_busy = false;
    w->waiting = w->folders->changed.count;
    tell(w);
}

static void *work(void *user) {
    workspace *w = user;
#ifdef __linux__ /* where this is the thread's own */
    /* It gives way to the model, but not so far that a busy machine would never finish. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 8);
#endif
    pthread_mutex_lock(&w->lock);
    while (!w->is_stopping)
        if (count_of(&w->from_editor) || w->wants_scan || w->waiting)
            do_one_thing(w);
        else
            pthread_cond_wait(&w->roused, &w->lock);
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

/* ---- Starting and stopping ---- */

mw_status workspace_start(mw_project *project, workspace **made, mw_error *error) {
    const size_t stack_bytes = 8 << 20; /* tokenizers recurse deeply */
    workspace *w = *made = calloc(1, sizeof *w);
    pthread_attr_t attributes;
    MW_ALLOCATED(w, error);
    *w = (workspace){.project = project,
                     .folders = project->origin.user,
                     .news = {-1, -1},
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .roused = PTHREAD_COND_INITIALIZER};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    bool has_started = pipe(w->news) == 0 && fcntl(w->news[0], F_SETFL, O_NONBLOCK) == 0 &&
                       fcntl(w->news[1], F_SETFL, O_NONBLOCK) == 0 &&
                       pthread_create(&w->thread, &attributes, work, w) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        return MW_OK;
    close(w->news[0]);
    close(w->news[1]);
    free(w);
    *made = NULL;
    return mw_fail(error, MW_ERROR_IO, "cannot start a thread to read the project");
}

static void release_changes(changes *queue) {
    for (size_t i = queue->taken; i < queue->all.count; i++)
        mw_release_change(&queue->all.at[i]);
    free(queue->all.at);
}

void workspace_stop(workspace *w) {
    if (!w)
        return;
    pthread_mutex_lock(&w->lock);
    w->is_stopping = true;
    w->folders->is_cancelled = true;
    pthread_cond_signal(&w->roused);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    while (w->open.count)
        free(w->open.at[--w->open.count]);
    release_changes(&w->from_editor);
    release_changes(&w->finished);
    close(w->news[0]);
    close(w->news[1]);
    free(w->open.at);
    free(w->near);
    free(w);
}

/* ---- Telling it ---- */

void workspace_look(workspace *w, const char *near, bool now) {
    pthread_mutex_lock(&w->lock);
    if (near) {
        free(w->near);
        w->near = strdup(near);
    }
    w->wants_scan |= now || (!w->is_busy && !w->waiting && mw_now() > w->next_look);
    if (w->wants_scan)
        pthread_cond_signal(&w->roused);
    pthread_mutex_unlock(&w->lock);
}

static void send(workspace *w, mw_file_change change) {
    pthread_mutex_lock(&w->lock);
    if (!change.name || !MW_PUSH(&w->from_editor.all, change))
        mw_release_change(&change);
    pthread_cond_signal(&w->roused);
    pthread_mutex_unlock(&w->lock);
}

void workspace_open(workspace *w, const char *name, mw_text text) {
    mw_file_change change = {.name = strdup(name)};
    if (MW_RESERVE(&change.text, text.length + 1))
        mw_copy(change.text.at, text.bytes, change.text.count = text.length);
    send(w, change);
}

void workspace_close(workspace *w, const char *name) {
    send(w, (mw_file_change){.name = strdup(name)});
    workspace_look(w, NULL, true);
}

/* ---- Taking its work ---- */

int workspace_descriptor(const workspace *w) {
    return w->news[0];
}

mw_status workspace_take(workspace *w, mw_error *error) {
    const double seconds = 0.002;
    char told[256];
    mw_status status = MW_OK;
    while (read(w->news[0], told, sizeof told) > 0) {
    }
    pthread_mutex_lock(&w->lock);
    for (double end = mw_now() + seconds;
         count_of(&w->finished) && status == MW_OK && mw_now() < end; w->done++) {
        mw_file_change change = take_first(&w->finished);
        status = mw_apply_change(w->project, &change, error);
    }
    if (count_of(&w->finished))
        tell(w);
    status = status == MW_OK && w->is_too_large ? mw_too_many_files(error) : status;
    pthread_mutex_unlock(&w->lock);
    bool is_news = status != MW_OK && !w->has_failed;
    w->has_failed |= is_news;
    return is_news ? status : MW_OK;
}

workspace_progress workspace_read_progress(workspace *w) {
    pthread_mutex_lock(&w->lock);
    size_t left = w->waiting + count_of(&w->from_editor) + count_of(&w->finished);
    workspace_progress progress = {w->done, w->done + left, !left && !w->is_busy && !w->wants_scan};
    w->done *= !progress.is_complete;
    pthread_mutex_unlock(&w->lock);
    return progress;
}
