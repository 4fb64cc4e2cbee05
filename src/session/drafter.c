/* Drafts from a smaller model. If its tokens are others, it is given the text so far, which exact
 * conditioning lets it go on from at any byte, and what it writes is tokenized again. */
#include "session/drafter.h"

#include "session/job.h"
#include "text/encode.h"

/* The small model is right more often than it thinks, so this is under the cost of a row. */
#define LEAST_CONFIDENCE 0.25

typedef struct {
    mw_tokens ids;
    mw_bytes text;
    double logprob;
    bool over;
} draft;

static bool on_text(void *user, const mw_chunk *chunk) {
    draft *d = user;
    for (const mw_step *step = chunk->steps; !d->over && step < chunk->steps + chunk->step_count;
         step++) {
        d->logprob += step->choice.logprob;
        d->over = d->logprob < log(LEAST_CONFIDENCE) || !MW_PUSH(&d->ids, step->choice.token);
    }
    d->over = d->over || !MW_APPEND(&d->text, chunk->text, chunk->length);
    return !d->over;
}

/* It gets only a few passes, so a long prompt is read over several drafts and holds nobody up. */
static void write_draft(const mw_job *asker, mw_request request, size_t most, draft *d) {
    mw_session *drafter = asker->session->drafter;
    mw_settings settings;
    mw_settings_init(&settings);
    settings.max_tokens = (double)most;
    settings.logprobs = settings.draft = 0;
    settings.truncate = true;
    settings.tolerance = 0.1;
    settings.cache_salt = asker->plan->settings.cache_salt;
    request.settings = &settings;
    request.on_text = on_text;
    request.user = d;
    mw_job *job;
    if (mw_job_start(drafter, &request, &job, NULL) != MW_OK)
        return;
    for (size_t pass = 0; pass < most + 2 && !mw_job_is_interrupted(asker); pass++)
        if (!mw_session_step(drafter))
            break;
    mw_job_free(job);
}

/* A draft that fails is only a draft less. */
static bool draft_with_model(void *owner, mw_tokens *path, size_t most) {
    const mw_job *job = owner;
    const mw_session *session = job->session;
    mw_request request = {.size = sizeof request, .ids = path->at, .id_count = path->count};
    mw_bytes so_far = {0};
    draft d = {0};
    bool stored = true;
    if (session->drafter_shares_tokens) {
        write_draft(job, request, most, &d);
    } else if (mw_append_spelling(session->vocab, path->at, path->count, &so_far)) {
        write_draft(job, (mw_request){sizeof request, .text = so_far.at, so_far.count}, most, &d);
        d.ids.count = 0;
        if (d.text.count)
            mw_encode(session->vocab, d.text.at, d.text.count, MW_CONTINUING, &d.ids, NULL);
    }
    if (d.ids.count)
        stored = MW_APPEND(path, d.ids.at, MW_MIN(d.ids.count, most));
    free(so_far.at);
    free(d.ids.at);
    free(d.text.at);
    return stored;
}

void mw_session_set_drafter(mw_session *session, mw_session *drafter) {
    const mw_vocab *ours = session->vocab, *theirs = drafter->vocab;
    bool same = ours->size == theirs->size;
    for (mw_token id = 0; same && id < (mw_token)ours->size; id++)
        same = mw_same_text(mw_new_text(ours, id, 0), mw_new_text(theirs, id, 0));
    session->drafter = drafter;
    session->draft = draft_with_model;
    session->drafter_shares_tokens = same;
}
