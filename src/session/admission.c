/* Who goes first. Each group's first job comes before any group's second, so one request with many
 * samples shuts no other out. A job that is not admitted keeps its state, and goes on later. */
#include "session/admission.h"

#include "session/job.h"

enum {
    QUICK_PASSES = 8
};

/* Most requests are over in a few passes, so a new one overtakes those that are not. That may push
 * their state out of the engine's cache, so its prompt must be small. */
static bool is_quick(const mw_job *job) {
    size_t room = job->session->engine.cache_tokens;
    return job->result.cost.passes < QUICK_PASSES &&
           (!room || job->result.prompt_length <= room / 4);
}

static int compare_turns(const void *left, const void *right) {
    const mw_turn *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->quick != b->quick)
        return a->quick ? -1 : 1;
    return a->job->number < b->job->number ? -1 : 1;
}

static void line_up(mw_session *session) {
    size_t count = 0, rank = 0, groups = 0;
    for (mw_job *job = session->oldest; job; job = job->newer) {
        rank = job->older && job->older->group == job->group ? rank + 1 : 0;
        groups += rank == 0;
        session->turns.at[count++] = (mw_turn){job, rank, rank == 0 && is_quick(job)};
    }
    session->turns.count = count;
    if (groups > 1)
        qsort(session->turns.at, count, sizeof(mw_turn), compare_turns);
}

/* The tokens of engine state that a job will need, beyond those of the jobs admitted so far. */
static size_t added_tokens(const mw_session *session, const mw_job *job) {
    size_t length = job->needs.at[0].length, shared = 0;
    for (size_t i = 0; i < session->admitted; i++) {
        const mw_job *other = session->turns.at[i].job;
        if (mw_scope(&other->work) != mw_scope(&job->work))
            continue;
        size_t common =
            mw_common_tokens(job->paths.at, length, other->paths.at, other->needs.at[0].length);
        shared = MW_MAX(shared, common);
    }
    const mw_question_type *type = job->plan->type;
    return length - shared + (type->growth ? type->growth(job->state) : 0);
}

/* Jobs that do not fit together would evict each other's state, and compute it again and again. */
static bool take_room(const mw_session *session, const mw_job *job, size_t *tokens) {
    if (!session->engine.cache_tokens)
        return true;
    *tokens += added_tokens(session, job);
    return !session->admitted || *tokens <= session->engine.cache_tokens;
}

void mw_session_admit(mw_session *session) {
    size_t tokens = 0;
    bool full = false, is_busy = false;
    line_up(session);
    session->admitted = 0;
    for (size_t i = 0; i < session->turns.count; i++) {
        mw_turn turn = session->turns.at[i];
        mw_job *job = turn.job;
        bool may_be_cached = turn.rank == 0 && !job->has_run;
        bool has_turn = (!full || may_be_cached) && (!is_busy || turn.rank == 0);
        if ((!job->needs.count && has_turn) || mw_job_is_interrupted(job))
            mw_job_advance(job);
        /* One that has used up its turn without a row is enough work of that kind for this pass. */
        is_busy |= !job->needs.count && job->result.error.status == MW_RUNNING;
        if (!job->needs.count)
            continue;
        /* Nobody passes a job that does not fit, or it might wait for ever. */
        full = full || !take_room(session, job, &tokens);
        if (full)
            job->needs.count = 0;
        else
            session->turns.at[session->admitted++] = turn;
        full = full || session->admitted == session->engine.max_jobs;
    }
}
