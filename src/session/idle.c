/* The time between keys. Idle work is ordinary jobs, whose answers nobody reads: their rows stay in
 * the cache. So it keeps no state of its own, and after an interruption it simply starts again. */
#include "session/job.h"

enum {
    MOST_KEYS = 6,
    MOST_PASSES = 64, /* for the keys; the prompt takes what it needs */
    NEXT_BYTE_BUDGET = 16
};
#define LEAST_CHANCE 0.02

/* Each of these gives MW_RUNNING when the session is wanted for something else. */
typedef struct {
    mw_session *session;
    const mw_plan *plan;
    mw_settings settings; /* which borrow the plan's lists */
    mw_bytes text;
    mw_job *jobs[MOST_KEYS + 3];
    size_t count, last_pass;
} idle_run;

static bool must_yield(const idle_run *run) {
    return mw_pass_interrupted(&run->session->pass);
}

static mw_status start(idle_run *run, const mw_request *request) {
    if (must_yield(run))
        return MW_RUNNING;
    MW_TRY(mw_job_start(run->session, request, &run->jobs[run->count], NULL));
    run->count++;
    return MW_OK;
}

static mw_status start_after(idle_run *run, mw_text typed) {
    mw_request request = run->plan->saved->request;
    run->text.count = 0;
    MW_ALLOCATED(MW_APPEND(&run->text, request.text, request.text_length) &&
                     MW_APPEND(&run->text, typed.bytes, typed.length),
                 NULL);
    request.text = run->text.at;
    request.text_length = run->text.count;
    request.settings = &run->settings;
    return start(run, &request);
}

/* On the very prompt that the answer had. It needs no finer tolerance than the least key. */
static mw_status start_next_byte(idle_run *run) {
    const mw_prompt *prompt = &run->jobs[0]->plan->setup.prompt;
    mw_settings settings;
    mw_settings_init(&settings);
    settings.tolerance = LEAST_CHANCE;
    settings.budget = NEXT_BYTE_BUDGET;
    settings.bos = 0;
    settings.cache_salt = run->settings.cache_salt;
    return start(run, &(mw_request){.size = sizeof(mw_request),
                                    .question = MW_NEXT_BYTE,
                                    .ids = prompt->ids.at,
                                    .id_count = prompt->trunk,
                                    .text = prompt->tail.at,
                                    .text_length = prompt->tail.count,
                                    .settings = &settings});
}

static mw_status wait_for(idle_run *run, const mw_job *job) {
    while (job->result.error.status == MW_RUNNING) {
        if (must_yield(run))
            return MW_RUNNING;
        if (run->session->idle.passes >= run->last_pass)
            return MW_ERROR_LIMIT;
        mw_session_step(run->session);
    }
    return job->result.error.status;
}

/* The likeliest first. A byte that only starts a character is no key. */
static mw_status start_keys(idle_run *run, const double *probabilities) {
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
        MW_TRY(start_after(run, key == '\r' ? (mw_text){"\r\n", 2} : (mw_text){&key, 1}));
    }
    return MW_OK;
}

static mw_status work_ahead(idle_run *run) {
    MW_TRY(start_after(run, (mw_text){0})); /* all cached, unless the request was cut short */
    MW_TRY(wait_for(run, run->jobs[0]));
    if (run->session->engine.pass_cost < 1) /* its few states are too dear to spend on guesses */
        return MW_OK;
    run->last_pass = run->session->idle.passes + MOST_PASSES;
    const mw_result *answer = &run->jobs[0]->result;
    MW_TRY(start_next_byte(run));
    MW_TRY(mw_job_mix(run->jobs[1], &run->jobs[0]->plan->setup)); /* which knows the key better */
    if (answer->text_length)
        MW_TRY(start_after(run, (mw_text){answer->text, answer->text_length}));
    MW_TRY(wait_for(run, run->jobs[1]));
    MW_TRY(start_keys(run, run->jobs[1]->result.probabilities));
    for (size_t i = 2; i < run->count; i++)
        MW_TRY(wait_for(run, run->jobs[i]));
    return MW_OK;
}

bool mw_session_idle(mw_session *session, bool (*is_wanted)(void *user), void *user) {
    mw_idle *idle = &session->idle;
    if (!idle->plan || session->live)
        return idle->plan != NULL;
    idle_run run = {session, idle->plan, idle->plan->settings, .last_pass = SIZE_MAX};
    run.settings.timeout_ms = 0;
    run.settings.noise = NULL; /* which may be gone with its job, and changes no greedy answer */
    mw_settings_set(&run.settings, "ahead", false, NULL);
    idle->is_wanted = is_wanted;
    idle->user = user;
    idle->is_running = true;
    mw_status status =
        work_ahead(&run); /* a failure only ends it: the request will report its own */
    while (run.count)
        mw_job_free(run.jobs[--run.count]);
    free(run.text.at);
    idle->is_running = false;
    idle->is_wanted = NULL;
    if (status != MW_RUNNING)
        mw_idle_follow(session, NULL);
    return status == MW_RUNNING;
}
