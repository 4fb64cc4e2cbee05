/* Unconditional sequences of a fixed length, a passful of jobs at a time. */
#include "session/state.h"

typedef struct {
    mw_session *session;
    mw_sequences plan;
    mw_settings settings;
    mw_job **jobs;
    mw_token *ids;
    mw_error *error;
} sampling;

static mw_status check_plan(sampling *s) {
    const mw_sequences *plan = &s->plan;
    size_t context = s->session->engine.context;
    if (plan->length < 1)
        return mw_fail(s->error, MW_ERROR_ARGUMENT, "length must be at least 1");
    if (plan->length > context)
        return mw_fail(s->error, MW_ERROR_CONTEXT, "the length is %zu, but the context holds %zu",
                       plan->length, context);
    size_t size = s->session->vocab->size;
    MW_TRY(mw_check_ids(&plan->mask, plan->mask != MW_NO_TOKEN, size, "mask_id", s->error));
    return mw_check_ids(&plan->first, 1, size, "the first token", s->error);
}

static mw_status choose_settings(sampling *s) {
    mw_settings *settings = &s->settings;
    if (s->plan.settings) {
        MW_ALLOCATED(mw_settings_copy(settings, s->plan.settings), s->error);
    } else {
        mw_settings_init(settings);
        settings->temperature = 1;
    }
    if (settings->stops.ends.count || settings->min_confidence || settings->timeout_ms ||
        settings->infill || mw_rule_count(settings))
        return mw_fail(
            s->error, MW_ERROR_ARGUMENT,
            "stop, min_confidence, timeout_ms, infill and rules would cut a fixed length short");
    settings->max_tokens = (double)s->plan.length - 1;
    settings->ignore_eos = 1;
    settings->bos = settings->cache_rows = settings->truncate = 0;
    if (!settings->seeded)
        mw_settings_set_seed(settings, mw_random_seed());
    if (s->plan.mask == MW_NO_TOKEN)
        return MW_OK;
    return mw_settings_add_bias(settings, &s->plan.mask, 1, -INFINITY, s->error);
}

static mw_status wait_for_group(sampling *s, size_t first, size_t count) {
    uint64_t steps = s->plan.length - 1;
    for (bool live = true; live;) {
        mw_session_step(s->session);
        uint64_t done = first * steps;
        live = false;
        for (size_t i = 0; i < count; i++) {
            done += s->jobs[i]->result.step_count;
            live |= s->jobs[i]->result.error.status == MW_RUNNING;
        }
        if (s->plan.progress && !s->plan.progress(s->plan.user, done, s->plan.count * steps))
            return mw_fail(s->error, MW_ERROR_CANCELLED, "sampling was cancelled");
    }
    return MW_OK;
}

static mw_status sample_group(sampling *s, size_t first, size_t count) {
    mw_request request = {
        .size = sizeof request, .ids = &s->plan.first, .id_count = 1, .settings = &s->settings};
    for (size_t i = 0; i < count; i++) {
        request.sample = s->plan.first_sample + first + i;
        MW_TRY(mw_job_start(s->session, &request, &s->jobs[i], s->error));
    }
    MW_TRY(wait_for_group(s, first, count));
    for (size_t i = 0; i < count; i++) {
        MW_TRY(mw_job_wait(s->jobs[i], s->error));
        const mw_result *result = &s->jobs[i]->result;
        mw_token *ids = s->ids + (first + i) * s->plan.length;
        ids[0] = s->plan.first;
        for (size_t step = 0; step < result->step_count; step++)
            ids[step + 1] = result->steps[step].choice.token;
    }
    return MW_OK;
}

static mw_status sample_all(sampling *s) {
    size_t together = s->session->engine.max_jobs;
    MW_TRY(check_plan(s));
    MW_TRY(choose_settings(s));
    s->jobs = calloc(together, sizeof(mw_job *));
    MW_ALLOCATED(s->jobs, s->error);
    for (size_t first = 0; first < s->plan.count; first += together) {
        mw_status status = sample_group(s, first, MW_MIN(together, s->plan.count - first));
        for (size_t i = 0; i < together; i++) {
            mw_job_free(s->jobs[i]);
            s->jobs[i] = NULL;
        }
        MW_TRY(status);
    }
    return MW_OK;
}

mw_status mw_sample_sequences(mw_session *session, const mw_sequences *sequences, mw_token *ids,
                              mw_error *error) {
    sampling s = {.session = session, .error = error};
    s.ids = ids;
    MW_TRY(mw_read_sized(&s.plan, sizeof s.plan, sequences, "mw_sequences", error));
    mw_status status = sample_all(&s);
    mw_settings_release(&s.settings);
    free(s.jobs);
    return status;
}
