#include "scheduler/indexer.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scheduler/thread.h"

/* A scan is followed by a pause of so many times its length, so that it takes 2% of a processor. */
#define PAUSE_FOR_SCAN 50
#define SHORTEST_PAUSE_SECONDS 2
/* The session's thread puts files into the project for this long at a time, and then goes on. */
#define TAKING_SECONDS 0.002

enum {
    /* The thread gives way to the model, but not so far that a busy machine would never finish. */
    NICENESS = 8
};

/* A queue, from which the first so many have been taken. */
typedef struct {
    MW_ARRAY(mw_file_change) all;
    size_t taken;
} changes;

struct mw_indexer {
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

static void tell(const mw_indexer *indexer) {
    ssize_t ignored = write(indexer->news[1], "", 1); /* a full pipe has been told already */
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

static size_t find_open(const mw_indexer *indexer, const char *name) {
    size_t at = 0;
    while (at < indexer->open.count && strcmp(indexer->open.at[at], name) != 0)
        at++;
    return at;
}

static void finish(mw_indexer *indexer, mw_file_change change) {
    if (change.name)
        mw_read_change(indexer->folders, indexer->project->vocab, &change);
    pthread_mutex_lock(&indexer->lock);
    if (!change.name || !MW_PUSH(&indexer->finished.all, change))
        mw_release_change(&change);
    pthread_mutex_unlock(&indexer->lock);
}

static void note_open(mw_indexer *indexer, const char *name) {
    if (find_open(indexer, name) < indexer->open.count)
        return;
    char *copy = strdup(name);
    if (copy && !MW_PUSH(&indexer->open, copy))
        free(copy);
}

static void note_closed(mw_indexer *indexer, const char *name) {
    size_t at = find_open(indexer, name);
    if (at == indexer->open.count)
        return;
    free(indexer->open.at[at]);
    indexer->open.at[at] = indexer->open.at[--indexer->open.count];
}

static void follow_editor(mw_indexer *indexer, mw_file_change change) {
    if (change.text.at)
        note_open(indexer, change.name);
    else
        note_closed(indexer, change.name);
    mw_folders_forget(indexer->folders, change.name);
    change.is_gone = !change.text.at || mw_folders_leave_out(indexer->folders, change.name);
    finish(indexer, change);
}

/* An open file may have come to be ignored meanwhile. */
static void scan(mw_indexer *indexer, const char *near) {
    double began = mw_now();
    mw_folders_scan(indexer->folders, near, NULL);
    for (size_t i = 0; i < indexer->open.count; i++)
        if (mw_folders_leave_out(indexer->folders, indexer->open.at[i]))
            finish(indexer, (mw_file_change){.name = strdup(indexer->open.at[i]), .is_gone = true});
    double seconds = mw_now() - began;
    pthread_mutex_lock(&indexer->lock);
    indexer->next_look = mw_now() + fmax(SHORTEST_PAUSE_SECONDS, PAUSE_FOR_SCAN * seconds);
    indexer->reads_until = mw_now() + seconds;
    indexer->is_too_large = indexer->folders->is_too_large;
    pthread_mutex_unlock(&indexer->lock);
}

static void read_next(mw_indexer *indexer) {
    mw_file_change change = mw_folders_next(indexer->folders);
    if (find_open(indexer, change.name) < indexer->open.count)
        mw_release_change(&change);
    else
        finish(indexer, change);
}

/* Call with the lock, which is let go meanwhile. */
static void do_one_thing(mw_indexer *indexer) {
    mw_file_change change =
        count_of(&indexer->from_editor) ? take_first(&indexer->from_editor) : (mw_file_change){0};
    bool scans = !change.name && indexer->wants_scan &&
                 (!indexer->waiting || mw_now() > indexer->reads_until);
    char *near = scans && indexer->near ? strdup(indexer->near) : NULL;
    if (scans)
        indexer->wants_scan = false;
    indexer->is_busy = true;
    pthread_mutex_unlock(&indexer->lock);
    if (change.name)
        follow_editor(indexer, change);
    else if (scans)
        scan(indexer, near);
    else
        read_next(indexer);
    free(near);
    pthread_mutex_lock(&indexer->lock);
    indexer->is_busy = false;
    indexer->waiting = indexer->folders->changed.count;
    tell(indexer);
}

static void *work(void *user) {
    mw_indexer *indexer = user;
#ifdef __linux__ /* where this is the thread's own */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
#endif
    pthread_mutex_lock(&indexer->lock);
    while (!indexer->is_stopping)
        if (count_of(&indexer->from_editor) || indexer->wants_scan || indexer->waiting)
            do_one_thing(indexer);
        else
            pthread_cond_wait(&indexer->roused, &indexer->lock);
    pthread_mutex_unlock(&indexer->lock);
    return NULL;
}

/* ---- Starting and stopping ---- */

mw_status mw_indexer_start(mw_project *project, mw_indexer **made, mw_error *error) {
    mw_indexer *indexer = *made = calloc(1, sizeof *indexer);
    MW_ALLOCATED(indexer, error);
    *indexer = (mw_indexer){.project = project,
                            .folders = project->origin.user,
                            .news = {-1, -1},
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .roused = PTHREAD_COND_INITIALIZER};
    bool has_started = pipe(indexer->news) == 0 &&
                       fcntl(indexer->news[0], F_SETFL, O_NONBLOCK) == 0 &&
                       fcntl(indexer->news[1], F_SETFL, O_NONBLOCK) == 0 &&
                       mw_thread_start(&indexer->thread, work, indexer);
    if (has_started)
        return MW_OK;
    close(indexer->news[0]);
    close(indexer->news[1]);
    free(indexer);
    *made = NULL;
    return mw_fail(error, MW_ERROR_IO, "cannot start a thread to read the project");
}

static void release_changes(changes *queue) {
    for (size_t i = queue->taken; i < queue->all.count; i++)
        mw_release_change(&queue->all.at[i]);
    free(queue->all.at);
}

void mw_indexer_stop(mw_indexer *indexer) {
    if (!indexer)
        return;
    pthread_mutex_lock(&indexer->lock);
    indexer->is_stopping = true;
    indexer->folders->is_cancelled = true;
    pthread_cond_signal(&indexer->roused);
    pthread_mutex_unlock(&indexer->lock);
    pthread_join(indexer->thread, NULL);
    while (indexer->open.count)
        free(indexer->open.at[--indexer->open.count]);
    release_changes(&indexer->from_editor);
    release_changes(&indexer->finished);
    close(indexer->news[0]);
    close(indexer->news[1]);
    free(indexer->open.at);
    free(indexer->near);
    free(indexer);
}

/* ---- Telling it ---- */

void mw_indexer_look(mw_indexer *indexer, const char *near, bool now) {
    pthread_mutex_lock(&indexer->lock);
    if (near) {
        free(indexer->near);
        indexer->near = strdup(near);
    }
    bool is_due = !indexer->is_busy && !indexer->waiting && mw_now() > indexer->next_look;
    if (now || is_due) {
        indexer->wants_scan = true;
        pthread_cond_signal(&indexer->roused);
    }
    pthread_mutex_unlock(&indexer->lock);
}

static void send(mw_indexer *indexer, mw_file_change change) {
    pthread_mutex_lock(&indexer->lock);
    if (!change.name || !MW_PUSH(&indexer->from_editor.all, change))
        mw_release_change(&change);
    pthread_cond_signal(&indexer->roused);
    pthread_mutex_unlock(&indexer->lock);
}

void mw_indexer_open(mw_indexer *indexer, const char *name, mw_text text) {
    mw_file_change change = {.name = strdup(name)};
    if (!mw_set_bytes(&change.text, text))
        change.text = (mw_bytes){0}; /* so it is left out, as if it had been closed */
    send(indexer, change);
}

void mw_indexer_close(mw_indexer *indexer, const char *name) {
    send(indexer, (mw_file_change){.name = strdup(name)});
    mw_indexer_look(indexer, NULL, true);
}

/* ---- Taking its work ---- */

int mw_indexer_descriptor(const mw_indexer *indexer) {
    return indexer->news[0];
}

bool mw_indexer_has_news(const mw_indexer *indexer) {
    return poll(&(struct pollfd){.fd = indexer->news[0], .events = POLLIN}, 1, 0) == 1;
}

/* Call with the lock. */
static mw_status apply_some(mw_indexer *indexer, mw_error *error) {
    double end = mw_now() + TAKING_SECONDS;
    while (count_of(&indexer->finished) && mw_now() < end) {
        mw_file_change change = take_first(&indexer->finished);
        indexer->done++;
        MW_TRY(mw_apply_change(indexer->project, &change, error));
    }
    return indexer->is_too_large ? mw_too_many_files(error) : MW_OK;
}

mw_status mw_indexer_take(mw_indexer *indexer, mw_error *error) {
    char told[256];
    while (read(indexer->news[0], told, sizeof told) > 0) {
    }
    pthread_mutex_lock(&indexer->lock);
    mw_status status = apply_some(indexer, error);
    if (count_of(&indexer->finished))
        tell(indexer);
    pthread_mutex_unlock(&indexer->lock);
    if (indexer->has_failed)
        return MW_OK;
    indexer->has_failed = status != MW_OK;
    return status;
}

mw_index_progress mw_indexer_progress(mw_indexer *indexer) {
    pthread_mutex_lock(&indexer->lock);
    size_t left = indexer->waiting + count_of(&indexer->from_editor) + count_of(&indexer->finished);
    mw_index_progress progress = {.done = indexer->done,
                                  .total = indexer->done + left,
                                  .is_complete =
                                      !left && !indexer->is_busy && !indexer->wants_scan};
    if (progress.is_complete)
        indexer->done = 0;
    pthread_mutex_unlock(&indexer->lock);
    return progress;
}
