#include "session/job.h"

#include "session/planning.h"

/* ---- Rows ---- */

/* A partial row answers one question, so the question is part of its name. */
static mw_key key_with_question(const mw_need *need) {
    uint64_t hash = mw_mix(mw_mix(need->ask, need->top), need->id ? (uint64_t)*need->id + 1 : 0);
    if (need->ask == MW_ASK_DRAW || need->ask == MW_ASK_TOKEN)
        hash = mw_mix(hash, need->seed);
    for (size_t i = 0; i < need->rest_length; i++)
        hash = mw_mix(hash, (unsigned char)need->rest[i]);
    return (mw_key){need->key.plain, mw_mix(need->key.secret, hash)};
}

static mw_status fetch(void *owner, const mw_need *asked, mw_model_row **row) {
    mw_job *job = owner;
    mw_session *session = job->session;
    mw_need need = *asked;
    if (session->traits.partial_rows)
        need.key = key_with_question(asked);
    if (need.ask == MW_ASK_TOKEN) /* never shared, even by twins */
        need.key.secret += job->number;
    size_t promoted = session->cache.promoted;
    mw_model_row *found = mw_cache_find(&session->cache, need.key, mw_session_tier(session));
    if (session->cache.promoted > promoted && !job->helped) {
        job->helped = true;
        session->idle.helped_jobs++;
    }
    if (row)
        *row = found;
    if (found && row && found->top == -INFINITY && !session->traits.partial_rows)
        return mw_no_usable_logit(&job->failure);
    if (found)
        return MW_OK;
    need.once |= !job->plan->settings.cache_rows && !need.guess;
    need.path_start = job->paths.count;
    need.query = MW_NOT_ASKED;
    if (job->needs.count < session->engine.max_rows)
        MW_ALLOCATED(MW_APPEND(&job->paths, need.path, need.length) && MW_PUSH(&job->needs, need),
                     &job->failure);
    return MW_RUNNING;
}

/* ---- Running ---- */

static void join_queue(mw_job *job) {
    mw_session *session = job->session;
    job->older = session->newest;
    if (job->older)
        job->older->newer = job;
    else
        session->oldest = job;
    session->newest = job;
    session->live++;
}

static void leave_queue(mw_job *job) {
    mw_session *session = job->session;
    if (job->newer)
        job->newer->older = job->older;
    else
        session->newest = job->older;
    if (job->older)
        job->older->newer = job->newer;
    else
        session->oldest = job->newer;
    session->live--;
}

static void finish(mw_job *job, mw_status status) {
    mw_result *result = &job->result;
    if (job->plan->type->end)
        status = job->plan->type->end(job->state, status, result);
    else
        result->first_byte = result->cost;
    result->error = status == MW_OK ? (mw_error){MW_OK, ""} : job->failure;
    job->needs.count = 0;
    leave_queue(job);
}

void mw_job_advance(mw_job *job) {
    job->needs.count = job->paths.count = 0;
    job->has_run = true;
    mw_status status = mw_check_interruption(&job->work);
    if (status == MW_OK)
        status = job->plan->type->run(job->state);
    if (status != MW_RUNNING)
        finish(job, status);
}

void mw_job_fail(mw_job *job, const mw_error *error) {
    job->failure = *error;
    if (error->status == MW_OK || error->status == MW_RUNNING)
        job->failure.status = MW_ERROR_ENGINE;
    finish(job, job->failure.status);
}

static bool is_cancelled(void *job) {
    return atomic_load(&((mw_job *)job)->cancelled);
}

/* An engine may ask this on a thread of its own, so it writes no error. */
bool mw_job_is_interrupted(const mw_job *job) {
    double deadline = job->plan->deadline;
    return atomic_load(&job->cancelled) || (deadline && mw_now() > deadline);
}

/* ---- Starting ---- */

static void show_prompt(const mw_prompt *prompt, mw_result *result) {
    result->notes = prompt->notes;
    result->prompt = prompt->ids.at;
    result->prompt_length = prompt->ids.count;
    result->trunk_length = prompt->trunk;
    result->tail = prompt->tail.at;
    result->tail_length = prompt->tail.count;
}

mw_status mw_job_mix(mw_job *job, const mw_setup *setup) {
    const mw_prompt *prompt = &setup->prompt;
    mw_cursor cursor = {&prompt->ids, prompt->trunk, {prompt->tail.at, prompt->tail.count}};
    return mw_mixture_begin(&job->work, &setup->sources, cursor, &job->mixture);
}

static mw_status begin(mw_job *job, const mw_request *request) {
    mw_session *session = job->session;
    const mw_plan *plan = job->plan;
    job->work = mw_session_work(session, plan, &job->failure);
    job->work.is_cancelled = is_cancelled;
    job->work.owner = job;
    job->work.sampler = session->sampler;
    job->work.rows = (mw_row_source){fetch, job};
    job->work.live = &session->live;
    job->work.answers = &session->answers;
    job->work.draft = session->idle.is_running ? NULL : session->draft;
    job->work.drawn = &job->drawn;
    job->result.text = "";
    job->result.seed = plan->settings.seeded ? plan->settings.seed : mw_random_seed();
    job->state = calloc(1, plan->type->state_size);
    MW_ALLOCATED(job->state && MW_RESERVE(&session->turns, session->live + 1), &job->failure);
    if (plan->late)
        return MW_OK;
    show_prompt(&plan->setup.prompt, &job->result);
    MW_TRY(mw_job_mix(job, &plan->setup));
    mw_start start = {.work = &job->work,
                      .setup = &plan->setup,
                      .result = &job->result,
                      .sample = request->sample,
                      .on_text = request->on_text,
                      .user = request->user};
    return plan->type->begin(job->state, &start);
}

void mw_idle_follow(mw_session *session, mw_plan *plan) {
    if (plan)
        atomic_fetch_add(&plan->holders, 1);
    mw_plan_drop(session->idle.plan);
    session->idle.plan = plan;
}

mw_status mw_job_from_plan(mw_session *session, mw_plan *plan, const mw_request *request,
                           uint64_t group, mw_job **job, mw_error *error) {
    mw_job *made = *job = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    made->session = session;
    made->number = ++session->started;
    made->group = group;
    made->plan = plan;
    atomic_fetch_add(&plan->holders, 1);
    atomic_init(&made->cancelled, false);
    mw_status status = begin(made, request);
    if (status != MW_OK) {
        if (error)
            *error = made->failure;
        mw_job_free(made);
        *job = NULL;
        return status;
    }
    made->result.error.status = MW_RUNNING;
    join_queue(made);
    session->cache.clock += !session->idle.is_running;
    if (plan->saved)
        mw_idle_follow(session, plan);
    return MW_OK;
}

mw_status mw_job_start(mw_session *session, const mw_request *request, mw_job **job,
                       mw_error *error) {
    mw_request checked;
    mw_plan *plan;
    *job = NULL;
    MW_TRY(mw_read_sized(&checked, sizeof checked, request, "mw_request", error));
    MW_TRY(mw_plan_new(session, &checked, (mw_asker){.since = mw_now()}, &plan, error));
    mw_status status = mw_job_from_plan(session, plan, &checked, 0, job, error);
    mw_plan_drop(plan);
    return status;
}

const mw_result *mw_job_result(const mw_job *job) {
    return &job->result;
}

void mw_job_cancel(mw_job *job) {
    atomic_store(&job->cancelled, true);
}

void mw_job_free(mw_job *job) {
    if (!job)
        return;
    if (job->result.error.status == MW_RUNNING)
        leave_queue(job);
    if (job->state)
        job->plan->type->release(job->state);
    mw_mixture_free(job->mixture);
    mw_plan_drop(job->plan);
    free(job->state);
    free(job->needs.at);
    free(job->paths.at);
    free(job->drawn.at);
    free(job);
}
