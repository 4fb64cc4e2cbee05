/* Usage: editor [MODEL [TEXT]]
 * An editor's two threads. The first takes keys, and cancels whatever a key makes stale. The second
 * owns the model, and asks about the whole text each time: the cache does the bookkeeping. Between
 * keys it computes the answers for the likely next ones. */
#include <midword/midword.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

typedef struct {
    mw_session *session;
    mw_settings *settings;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    char text[8192], suggestion[256];
    unsigned version, answered, cancelled;
    mw_job *job; /* while one runs */
    bool has_idle_work, closing;
} editor;

/* Call with the lock, which is let go while the model works. */
static void suggest(editor *e) {
    unsigned version = e->version;
    mw_request request = mw_request_for(MW_INLINE, e->text);
    request.settings = e->settings;
    mw_error error;
    mw_status status = mw_job_start(e->session, &request, &e->job, &error);
    mw_job *job = e->job;
    pthread_mutex_unlock(&e->lock);
    if (status == MW_OK)
        status = mw_job_wait(job, &error);
    pthread_mutex_lock(&e->lock);
    if (status != MW_OK && status != MW_ERROR_CANCELLED)
        fprintf(stderr, "%s\n", error.message);
    snprintf(e->suggestion, sizeof e->suggestion, "%s",
             status == MW_OK ? mw_job_result(job)->text : "");
    e->cancelled += status == MW_ERROR_CANCELLED;
    e->answered = version;
    e->has_idle_work = true;
    e->job = NULL;
    mw_job_free(job);
    pthread_cond_broadcast(&e->changed);
}

static bool is_wanted(void *user) {
    editor *e = user;
    pthread_mutex_lock(&e->lock);
    bool wanted = e->answered != e->version || e->closing;
    pthread_mutex_unlock(&e->lock);
    return wanted;
}

static void work_ahead(editor *e) {
    pthread_mutex_unlock(&e->lock);
    bool unfinished = mw_session_idle(e->session, is_wanted, e);
    pthread_mutex_lock(&e->lock);
    e->has_idle_work = unfinished;
}

static void *run_model(void *user) {
    editor *e = user;
    pthread_mutex_lock(&e->lock);
    while (!e->closing)
        if (e->answered != e->version)
            suggest(e);
        else if (e->has_idle_work)
            work_ahead(e);
        else
            pthread_cond_wait(&e->changed, &e->lock);
    pthread_mutex_unlock(&e->lock);
    return NULL;
}

static void type(editor *e, const char *keys, int count) {
    pthread_mutex_lock(&e->lock);
    size_t length = strlen(e->text);
    snprintf(e->text + length, sizeof e->text - length, "%.*s", count, keys);
    e->version++;
    if (e->job)
        mw_job_cancel(e->job);
    pthread_cond_broadcast(&e->changed);
    pthread_mutex_unlock(&e->lock);
}

/* Waits for the suggestion, and accepts it. */
static void press_tab(editor *e) {
    char accepted[sizeof e->suggestion];
    pthread_mutex_lock(&e->lock);
    while (e->answered != e->version)
        pthread_cond_wait(&e->changed, &e->lock);
    memcpy(accepted, e->suggestion, sizeof accepted);
    pthread_mutex_unlock(&e->lock);
    type(e, accepted, (int)strlen(accepted));
}

static void edit(editor *e, const char *text) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_model, e) != 0)
        return;
    int pasted = (int)strlen(text) * 3 / 4;
    type(e, text, pasted);
    for (const char *key = text + pasted; *key; key++) {
        nanosleep(&(struct timespec){0, 500000}, NULL);
        type(e, key, 1);
    }
    press_tab(e);
    pthread_mutex_lock(&e->lock);
    e->closing = true;
    pthread_cond_broadcast(&e->changed);
    pthread_mutex_unlock(&e->lock);
    pthread_join(thread, NULL);
    fputs(e->text, stdout);
    fprintf(stderr, "\n%u requests were cancelled\n", e->cancelled);
}

int main(int count, char **words) {
    editor e = {.settings = mw_settings_new(),
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .changed = PTHREAD_COND_INITIALIZER};
    mw_model *model = NULL;
    mw_error error = {MW_ERROR_MEMORY, "out of memory"};
    bool failed = !e.settings || mw_settings_set(e.settings, "max_tokens", 8, &error) ||
                  mw_settings_set(e.settings, "timeout_ms", 10000, &error) ||
                  mw_model_open(count > 1 ? words[1] : NULL, NULL, &model, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        e.session = mw_model_session(model);
        edit(&e, count > 2 ? words[2] : "Monday, Tuesday, Wednes");
    }
    mw_model_free(model);
    mw_settings_free(e.settings);
    return failed;
}
