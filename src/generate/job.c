#include "generate/session.h"

/* ---- Rows ---- */

/* A narrow engine's row answers one question, so the question is part of its name. */
static mw_key key_with_question(const mw_need *need) {
    uint64_t hash = mw_mix(mw_mix(need->ask, need->top), need->id ? (uint64_t)*need->id + 1 : 0);
    if (need->ask == MW_ASK_DRAW || need->ask == MW_ASK_TOKEN)
        hash = mw_mix(hash, need->seed);
    for (size_t i = 0; i < need->rest_length; i++)
        hash = mw_mix(hash, (unsigned char)need->rest[i]);
    return (mw_key){need->key.plain, mw_mix(need->key.secret, hash)};
}

static mw_status check_interruption(mw_job *job) {
    if (atomic_load(&job->cancelled))
        return mw_fail(&job->failure, MW_ERROR_CANCELLED, "the job was cancelled");
    if (mw_job_is_interrupted(job))
        return mw_fail(&job->failure, MW_ERROR_DEADLINE, "no answer within timeout_ms of %.10g",
                       job->settings.timeout_ms);
    return MW_OK;
}

static mw_status fetch(void *context, const mw_need *need, mw_model_row **row) {
    mw_job *job = context;
    mw_session *session = job->session;
    MW_TRY(check_interruption(job));
    mw_wanted wanted = {*need, job->wanted_ids.count, MW_NOT_ASKED};
    if (session->engine.narrow)
        wanted.need.key = key_with_question(need);
    if (need->ask == MW_ASK_TOKEN) /* never shared, even by twins */
        wanted.need.key.secret += job->number;
    mw_model_row *found = mw_cache_find(&session->cache, wanted.need.key);
    if (row)
        *row = found;
    if (found && row && found->top == -INFINITY && !session->engine.narrow)
        return mw_no_usable_logit(&job->failure);
    if (found)
        return MW_OK;
    wanted.need.once |= !job->settings.cache_rows && !need->guess;
    if (job->wanted.count < session->engine.max_rows)
        MW_ALLOCATED(MW_APPEND(&job->wanted_ids, need->path, need->length) &&
                         MW_PUSH(&job->wanted, wanted),
                     &job->failure);
    return MW_RUNNING;
}

/* ---- Running ---- */

static mw_status answer_distribution(mw_job *job) {
    bool bytes = job->question == MW_NEXT_BYTE;
    size_t count = bytes ? MW_NEXT_BYTE_COUNT : job->session->vocab->size;
    job->probabilities = calloc(count, sizeof *job->probabilities);
    MW_ALLOCATED(job->probabilities, &job->failure);
    (bytes ? mw_next_bytes : mw_next_tokens)(&job->search, job->probabilities);
    job->result.probabilities = job->probabilities;
    job->result.probability_count = count;
    return MW_OK;
}

static mw_status run(mw_job *job) {
    mw_result *result = &job->result;
    MW_TRY(check_interruption(job));
    if (job->question == MW_COMPLETE)
        return mw_completion_run(&job->completion);
    if (job->question == MW_SCORE)
        return mw_score_run(&job->inquiry, &job->scoring, result);
    if (job->question == MW_SUGGEST)
        return mw_suggest_run(job->suggesting, &job->search, result);
    MW_TRY(mw_search_explore(&job->search, job->settings.tolerance));
    result->unexplored = mw_unexplored(mw_search_totals(&job->search));
    if (job->question != MW_EXPLAIN)
        return answer_distribution(job);
    MW_TRY(mw_explain(&job->search, (size_t)job->settings.count, &job->branches));
    result->branches = job->branches.at;
    result->branch_count = job->branches.count;
    return MW_OK;
}

static void leave_queue(mw_job *job) {
    mw_session *session = job->session;
    *(job->newer ? &job->newer->older : &session->newest) = job->older;
    *(job->older ? &job->older->newer : &session->oldest) = job->newer;
    session->live--;
}

static void finish(mw_job *job, mw_status status) {
    mw_result *result = &job->result;
    if (status == MW_ERROR_DEADLINE && job->question == MW_COMPLETE) {
        result->finish = MW_FINISH_DEADLINE;
        status = MW_OK;
    }
    mw_output_finish(&job->completion.output,
                     status == MW_OK && result->finish != MW_FINISH_CALLER);
    if (!job->completion.output.steps.count)
        result->first_byte = result->cost;
    result->error = status == MW_OK ? (mw_error){MW_OK, ""} : job->failure;
    job->wanted.count = 0;
    mw_search_release(&job->search);
    leave_queue(job);
}

void mw_job_advance(mw_job *job) {
    job->wanted.count = job->wanted_ids.count = 0;
    mw_status status = run(job);
    if (status != MW_RUNNING)
        finish(job, status);
}

void mw_job_fail(mw_job *job, const mw_error *error) {
    job->failure = *error;
    if (error->status == MW_OK || error->status == MW_RUNNING)
        job->failure.status = MW_ERROR_ENGINE;
    finish(job, job->failure.status);
}

bool mw_job_is_interrupted(const mw_job *job) {
    return atomic_load(&job->cancelled) || (job->deadline && mw_now() > job->deadline);
}

/* ---- Starting ---- */

static void prepare_completion(mw_job *job, const mw_request *request) {
    uint64_t stream = mw_mix(mw_mix(0, job->result.seed), request->sample);
    job->search.how = mw_choosing_need(&job->settings, stream);
    job->search.edits = job->search.goes_on = true;
    job->completion = (mw_completion){
        .inquiry = &job->inquiry,
        .search = &job->search,
        .sample = request->sample,
        .stream = stream,
        .output = {.on_text = request->on_text, .user = request->user, .result = &job->result}};
}

static mw_status prepare_search(mw_job *job, const mw_request *request) {
    const mw_inquiry *inquiry = &job->inquiry;
    size_t room = job->question == MW_COMPLETE  ? (size_t)job->settings.max_tokens
                  : job->question == MW_SUGGEST ? MW_MAX_SUGGESTION_BYTES
                                                : 0;
    size_t start = mw_far_start(inquiry, request->text, request->text_length);
    MW_TRY(mw_prompt_split(inquiry, request->ids, request->id_count,
                           start ? request->text + start : request->text,
                           request->text_length - start, &job->prompt));
    job->prompt.notes |= start ? MW_NOTE_TRUNCATED : 0;
    MW_TRY(mw_prompt_fit(inquiry, &job->prompt, room));
    job->search = (mw_search){.inquiry = inquiry, .prompt = &job->prompt, .how.ask = MW_ASK_EACH};
    if (job->question == MW_COMPLETE) {
        prepare_completion(job, request);
    } else if (job->question == MW_NEXT_BYTE) {
        job->search.how.ask = MW_ASK_SPLIT;
        job->search.past_cursor = true;
    } else if (job->question == MW_NEXT_TOKEN) {
        MW_TRY(mw_prompt_step(inquiry, &job->prompt, request->path, request->path_length,
                              &job->stepped));
        job->search.prompt = &job->stepped;
    } else if (job->question == MW_SUGGEST) {
        job->suggesting = calloc(1, sizeof *job->suggesting);
        MW_ALLOCATED(job->suggesting, &job->failure);
        job->search.goes_on = true;
    }
    return mw_search_begin(&job->search);
}

/* A narrow engine samples the later tokens itself, where these cannot reach. */
static mw_status check_narrow(const mw_settings *settings, mw_error *error) {
    const char *name = settings->bans.ends.count ? "ban"
                       : settings->hook          ? "a logits hook"
                       : settings->noise         ? "noise"
                                                 : NULL;
    if (name)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "a remote engine cannot honour %s", name);
    return MW_OK;
}

static mw_status adopt_settings(mw_job *job, const mw_settings *settings) {
    if (settings)
        MW_ALLOCATED(mw_settings_copy(&job->settings, settings), &job->failure);
    else
        mw_settings_init(&job->settings);
    MW_TRY(mw_settings_check(&job->settings, job->session->vocab->size, &job->failure));
    if (job->session->engine.narrow && job->question == MW_COMPLETE)
        MW_TRY(check_narrow(&job->settings, &job->failure));
    const mw_engine *engine = &job->session->engine;
    if (engine->accepts)
        MW_TRY(engine->accepts(engine->user, job->question, &job->settings, &job->failure));
    job->result.seed = job->settings.seeded ? job->settings.seed : mw_random_seed();
    if (job->settings.timeout_ms)
        job->deadline = mw_now() + job->settings.timeout_ms / 1000;
    return MW_OK;
}

static mw_status prepare(mw_job *job, const mw_request *given) {
    mw_session *session = job->session;
    mw_request request;
    MW_TRY(mw_read_sized(&request, sizeof request, given, "mw_request", &job->failure));
    if ((unsigned)request.question > MW_EXPLAIN)
        return mw_fail(&job->failure, MW_ERROR_ARGUMENT, "unknown question %d", request.question);
    job->question = request.question;
    MW_TRY(adopt_settings(job, request.settings));
    job->inquiry = (mw_inquiry){session->vocab,
                                &job->settings,
                                &session->engine,
                                session->sampler,
                                &session->documents,
                                session->empty_path,
                                &job->failure,
                                fetch,
                                job};
    bool scores = job->question == MW_SCORE;
    MW_TRY(scores ? mw_score_begin(&job->inquiry, &request, &job->scoring)
                  : prepare_search(job, &request));
    const mw_prompt *prompt = scores ? &job->scoring.before.prompt : &job->prompt;
    mw_result *result = &job->result;
    result->text = "";
    result->notes = prompt->notes;
    result->prompt = prompt->ids.at;
    result->prompt_length = prompt->ids.count;
    result->trunk_length = prompt->trunk;
    result->tail = prompt->tail.at;
    result->tail_length = prompt->tail.count;
    return MW_OK;
}

mw_status mw_job_start(mw_session *session, const mw_request *request, mw_job **job,
                       mw_error *error) {
    mw_job *made = *job = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    made->session = session;
    made->number = ++session->started;
    atomic_init(&made->cancelled, false);
    mw_status status = prepare(made, request);
    if (status != MW_OK) {
        if (error)
            *error = made->failure;
        mw_job_free(made);
        *job = NULL;
        return status;
    }
    made->result.error.status = MW_RUNNING;
    made->older = session->newest;
    *(made->older ? &made->older->newer : &session->oldest) = made;
    session->newest = made;
    session->live++;
    return MW_OK;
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
    mw_completion_release(&job->completion);
    mw_score_release(&job->scoring);
    if (job->suggesting)
        mw_words_release(&job->suggesting->words);
    mw_search_release(&job->search);
    mw_prompt_release(&job->prompt);
    mw_prompt_release(&job->stepped);
    mw_settings_release(&job->settings);
    free(job->suggesting);
    free(job->branches.at);
    free(job->probabilities);
    free(job->wanted.at);
    free(job->wanted_ids.at);
    free(job);
}
