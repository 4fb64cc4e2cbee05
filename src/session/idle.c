/* The time between keys. Idle work is ordinary jobs, whose answers nobody reads: their rows stay in
 * the cache. So it keeps no state of its own, and after an interruption it simply starts again. */
#include "session/session.h"

enum {
    MOST_KEYS = 6,
    MOST_PASSES = 64, /* for the keys; the prompt takes what it needs */
    NEXT_BYTE_BUDGET = 16
};
#define LEAST_CHANCE 0.02

/* ---- The request to follow up ---- */

/* One block of memory: the texts come after the snippets. */
struct mw_saved_request {
    mw_text before, after;
    size_t snippet_count;
    mw_snippet snippets[];
};

static mw_text copy_to(char **room, mw_text text) {
    mw_text copy = {*room, text.length};
    mw_copy(*room, text.bytes, text.length);
    *room += text.length;
    return copy;
}

bool mw_idle_save(mw_plan *plan, const mw_request *request) {
    const mw_settings *settings = &plan->settings;
    /* The caller's own functions may be gone once the job is. */
    if (request->question != MW_INLINE || !settings->ahead || !settings->cache_rows ||
        settings->hook)
        return true;
    size_t count = request->snippet_count, bytes = request->text_length + request->suffix_length;
    for (size_t i = 0; i < count; i++)
        bytes += request->snippets[i].filename.length + request->snippets[i].text.length;
    mw_saved_request *saved = malloc(sizeof *saved + count * sizeof(mw_snippet) + bytes);
    if (!saved)
        return false;
    char *room = (char *)&saved->snippets[count];
    saved->before = copy_to(&room, (mw_text){request->text, request->text_length});
    saved->after = copy_to(&room, (mw_text){request->suffix, request->suffix_length});
    saved->snippet_count = count;
    for (size_t i = 0; i < count; i++) {
        saved->snippets[i].filename = copy_to(&room, request->snippets[i].filename);
        saved->snippets[i].text = copy_to(&room, request->snippets[i].text);
    }
    plan->saved = saved;
    return true;
}

void mw_idle_follow(mw_session *session, mw_plan *plan) {
    if (plan)
        atomic_fetch_add(&plan->holders, 1);
    mw_plan_drop(session->idle.plan);
    session->idle.plan = plan;
}

/* ---- Its passes ---- */

/* Past twice its fixed cost in rows, a pass gains little by sharing, and the likeliest key waits.
 */
size_t mw_pass_room(const mw_session *session) {
    size_t most = session->engine.max_rows;
    double few = fmax(2 * session->engine.pass_cost, 1);
    return session->cache.idle && few < (double)most ? (size_t)few : most;
}

void mw_idle_count(const mw_pass *pass) {
    mw_idle *idle = &pass->session->idle;
    idle->passes += pass->count > 0;
    for (size_t i = 0; i < pass->count; i++) {
        idle->rows += pass->queries[i].answered;
        idle->tokens += pass->queries[i].tokens;
    }
}

/* ---- Its jobs ---- */

/* Each of these gives MW_RUNNING when the session is wanted for something else. */
typedef struct {
    mw_session *session;
    const mw_plan *plan;
    mw_settings settings; /* which borrow the plan's lists */
    mw_bytes text;
    mw_job *jobs[MOST_KEYS + 3];
    size_t count, last_pass;
} foresight;

static bool must_yield(const foresight *f) {
    return mw_pass_interrupted(&f->session->pass);
}

static mw_status start(foresight *f, const mw_request *request) {
    if (must_yield(f))
        return MW_RUNNING;
    MW_TRY(mw_job_start(f->session, request, &f->jobs[f->count], NULL));
    f->count++;
    return MW_OK;
}

static mw_status start_after(foresight *f, mw_text typed) {
    const mw_saved_request *saved = f->plan->saved;
    f->text.count = 0;
    MW_ALLOCATED(MW_APPEND(&f->text, saved->before.bytes, saved->before.length) &&
                     MW_APPEND(&f->text, typed.bytes, typed.length),
                 NULL);
    return start(f, &(mw_request){.size = sizeof(mw_request),
                                  .question = MW_INLINE,
                                  .text = f->text.at,
                                  .text_length = f->text.count,
                                  .settings = &f->settings,
                                  .suffix = saved->after.bytes,
                                  .suffix_length = saved->after.length,
                                  .snippets = saved->snippets,
                                  .snippet_count = saved->snippet_count});
}

/* On the very prompt that the answer had. It needs no finer tolerance than the least key. */
static mw_status start_next_byte(foresight *f) {
    const mw_prompt *prompt = &f->jobs[0]->plan->setup.prompt;
    mw_settings settings;
    mw_settings_init(&settings);
    settings.tolerance = LEAST_CHANCE;
    settings.budget = NEXT_BYTE_BUDGET;
    settings.bos = 0;
    return start(f, &(mw_request){.size = sizeof(mw_request),
                                  .question = MW_NEXT_BYTE,
                                  .ids = prompt->ids.at,
                                  .id_count = prompt->trunk,
                                  .text = prompt->tail.at,
                                  .text_length = prompt->tail.count,
                                  .settings = &settings});
}

static mw_status wait_for(foresight *f, const mw_job *job) {
    while (job->result.error.status == MW_RUNNING) {
        if (must_yield(f))
            return MW_RUNNING;
        if (f->session->idle.passes >= f->last_pass)
            return MW_ERROR_LIMIT;
        mw_session_step(f->session);
    }
    return job->result.error.status;
}

/* The likeliest first. A byte that only starts a character is no key. */
static mw_status start_keys(foresight *f, const double *probabilities) {
    double left[128];
    memcpy(left, probabilities, sizeof left);
    for (size_t count = 0; count < MOST_KEYS; count++) {
        size_t best = 0;
        for (size_t byte = 1; byte < MW_COUNT(left); byte++)
            best = left[byte] > left[best] ? byte : best;
        if (left[best] < LEAST_CHANCE)
            break;
        left[best] = 0;
        char key = (char)best;
        MW_TRY(start_after(f, key == '\r' ? (mw_text){"\r\n", 2} : (mw_text){&key, 1}));
    }
    return MW_OK;
}

static mw_status look_ahead(foresight *f) {
    MW_TRY(start_after(f, (mw_text){0})); /* all cached, unless the request was cut short */
    MW_TRY(wait_for(f, f->jobs[0]));
    if (f->session->engine.pass_cost < 1) /* its few states are too dear to spend on guesses */
        return MW_OK;
    f->last_pass = f->session->idle.passes + MOST_PASSES;
    const mw_result *answer = &f->jobs[0]->result;
    MW_TRY(start_next_byte(f));
    if (answer->text_length)
        MW_TRY(start_after(f, (mw_text){answer->text, answer->text_length}));
    MW_TRY(wait_for(f, f->jobs[1]));
    MW_TRY(start_keys(f, f->jobs[1]->result.probabilities));
    for (size_t i = 2; i < f->count; i++)
        MW_TRY(wait_for(f, f->jobs[i]));
    return MW_OK;
}

bool mw_session_idle(mw_session *session, bool (*is_wanted)(void *user), void *user) {
    mw_idle *idle = &session->idle;
    if (!idle->plan || session->live)
        return idle->plan != NULL;
    foresight f = {session, idle->plan, idle->plan->settings, .last_pass = SIZE_MAX};
    f.settings.timeout_ms = 0;
    mw_settings_set(&f.settings, "ahead", false, NULL);
    idle->is_wanted = is_wanted;
    idle->user = user;
    session->cache.idle = true;
    mw_status status = look_ahead(&f); /* a failure only ends it: the request will report its own */
    while (f.count)
        mw_job_free(f.jobs[--f.count]);
    free(f.text.at);
    session->cache.idle = false;
    idle->is_wanted = NULL;
    if (status != MW_RUNNING)
        mw_idle_follow(session, NULL);
    return status == MW_RUNNING;
}
