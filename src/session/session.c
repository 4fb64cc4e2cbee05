#include "session/session.h"

#include "base/limits.h"
#include "session/admission.h"
#include "session/job.h"
#include "session/pass.h"

static mw_status adopt_engine(mw_engine *engine, const mw_engine *given, mw_error *error) {
    MW_TRY(mw_read_sized(engine, sizeof *engine, given, "mw_engine", error));
    if (engine->context > MW_MAX_CONTEXT || !engine->context)
        engine->context = MW_MAX_CONTEXT;
    engine->max_rows = engine->max_rows ? MW_MIN(engine->max_rows, 1024) : 64;
    engine->max_jobs = MW_MIN(engine->max_jobs ? engine->max_jobs : 32, engine->max_rows);
    if (!engine->pass_cost)
        engine->pass_cost = 2;
    if (!engine->cache_bytes)
        engine->cache_bytes = MW_USUAL_CACHE_BYTES;
    return MW_OK;
}

static mw_status set_up(mw_session *session, const mw_engine *engine, mw_error *error) {
    MW_TRY(adopt_engine(&session->engine, engine, error));
    engine = &session->engine;
    session->traits = (mw_engine_traits){.context = engine->context,
                                         .max_rows = engine->max_rows,
                                         .pass_cost = engine->pass_cost,
                                         .partial_rows = engine->narrow,
                                         .draws_tokens = engine->narrow,
                                         .answers_later = engine->narrow};
    MW_TRY(mw_sampler_new(session->vocab->size, &session->sampler, error));
    session->cache.limit = session->engine.cache_bytes;
    session->empty_path = (mw_key){0, mw_random_seed()};
    session->pass.session = session;
    session->pass.queries = calloc(session->engine.max_rows, sizeof(mw_pass_entry));
    MW_ALLOCATED(session->pass.queries, error);
    return MW_OK;
}

mw_status mw_session_new(const mw_vocab *vocab, const mw_engine *engine, mw_session **session,
                         mw_error *error) {
    *session = calloc(1, sizeof **session);
    MW_ALLOCATED(*session, error);
    (*session)->vocab = vocab;
    mw_status status = set_up(*session, engine, error);
    if (status != MW_OK) {
        mw_session_free(*session);
        *session = NULL;
    }
    return status;
}

void mw_session_free(mw_session *session) {
    if (!session)
        return;
    for (size_t i = 0; session->pass.queries && i < session->engine.max_rows; i++)
        free(session->pass.queries[i].ids.at);
    free(session->pass.queries);
    free(session->turns.at);
    free(session->answers.ids.at);
    free(session->answers.scopes.at);
    mw_idle_follow(session, NULL);
    mw_cache_clear(&session->cache);
    mw_documents_clear(&session->documents);
    mw_memo_clear(&session->memo);
    mw_sampler_free(session->sampler);
    free(session);
}

const mw_vocab *mw_session_vocab(const mw_session *session) {
    return session->vocab;
}

size_t mw_session_context(const mw_session *session) {
    return session->engine.context;
}

size_t mw_session_unread_tokens(const mw_session *session, const mw_plan *plan) {
    const mw_tokens *ids = &plan->setup.prompt.ids;
    if (!session->count_held || !ids->count)
        return 0;
    return ids->count -
           session->count_held(session->engine.user, plan->empty_path.secret, ids->at, ids->count);
}

void mw_session_set_compiler(mw_session *session, mw_compiler compile, void *user) {
    session->traits.compile = compile;
    session->traits.compiler = user;
}

void mw_session_clear(mw_session *session, bool engine_too) {
    mw_cache_clear(&session->cache);
    mw_documents_clear(&session->documents);
    mw_memo_clear(&session->memo);
    mw_idle_follow(session, NULL);
    session->answers.ids.count = session->answers.scopes.count = 0;
    if (session->drafter)
        mw_session_clear(session->drafter, engine_too);
    if (engine_too && session->engine.clear)
        session->engine.clear(session->engine.user);
}

/* NULL also where the live jobs have only given up their turn. */
static mw_pass *gather_pass(mw_session *session) {
    mw_session_admit(session);
    mw_pass_gather(&session->pass);
    return session->pass.count ? &session->pass : NULL;
}

mw_pass *mw_session_begin_pass(mw_session *session) {
    mw_pass *pass = gather_pass(session);
    while (!pass && session->live)
        pass = gather_pass(session);
    return pass;
}

static void count_idle_pass(const mw_pass *pass) {
    mw_idle *idle = &pass->session->idle;
    idle->passes += pass->count > 0;
    for (size_t i = 0; i < pass->count; i++) {
        idle->rows += pass->queries[i].answered;
        idle->tokens += pass->queries[i].tokens;
    }
}

/* A cache is full most of its life, so idle work may take a small share from long unused rows. */
static void trim_cache(mw_session *session) {
    const uint64_t recent_requests = 32;
    mw_cache *cache = &session->cache;
    mw_cache_trim(cache, session->idle.is_running ? cache->limit / 8 : 0,
                  cache->clock - MW_MIN(cache->clock, recent_requests));
}

void mw_session_end_pass(mw_session *session, const mw_error *failure) {
    mw_pass *pass = &session->pass;
    for (size_t i = 0; pass->count && i < session->admitted; i++) {
        mw_job *job = session->turns.at[i].job;
        const mw_error *own_failure = mw_pass_settle(pass, job);
        if (own_failure || failure)
            mw_job_fail(job, own_failure ? own_failure : failure);
        else
            mw_job_advance(job);
    }
    if (mw_pass_is_idle(pass))
        count_idle_pass(pass);
    pass->count = session->admitted = 0;
    trim_cache(session);
}

size_t mw_session_step(mw_session *session) {
    const mw_engine *engine = &session->engine;
    mw_pass *pass = gather_pass(session);
    mw_error error = {MW_ERROR_ENGINE, "the engine failed"};
    if (pass) {
        if (!engine->evaluate)
            mw_describe(&error, MW_ERROR_ARGUMENT, "this engine has no evaluate function");
        bool fine = engine->evaluate && engine->evaluate(engine->user, pass, &error) == MW_OK;
        mw_session_end_pass(session, fine ? NULL : &error);
    }
    /* An empty pass tells a remote engine that nobody waits for what it has in flight. */
    if (!session->live && session->traits.answers_later && engine->evaluate)
        engine->evaluate(engine->user, &session->pass, &error);
    return session->live;
}

mw_status mw_job_wait(mw_job *job, mw_error *error) {
    while (job->result.error.status == MW_RUNNING)
        mw_session_step(job->session);
    if (error && job->result.error.status != MW_OK)
        *error = job->result.error;
    return job->result.error.status;
}

mw_status mw_run(mw_session *session, const mw_request *request, mw_job **job, mw_error *error) {
    MW_TRY(mw_job_start(session, request, job, error));
    mw_status status = mw_job_wait(*job, error);
    if (status != MW_OK) {
        mw_job_free(*job);
        *job = NULL;
    }
    return status;
}
