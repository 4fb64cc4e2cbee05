/* One call to the engine: its queries, and their answers. */
#include "generate/session.h"

/* Spells out the narrow question: a node's prefix tokens and range, or one id among all. */
static bool name_tokens(const mw_vocab *vocab, const mw_need *need, mw_pending *pending) {
    mw_range range = mw_whole_vocab(vocab);
    pending->ids.count = 0;
    if (need->id && !MW_PUSH(&pending->ids, *need->id))
        return false;
    if (need->rest && !mw_tokens_along(vocab, need->rest, need->rest_length, &pending->ids, &range))
        return false;
    if (need->rest_length)
        range.begin = mw_range_exact_end(vocab, range, need->rest_length);
    pending->query.ids = pending->ids.at;
    pending->query.id_count = pending->ids.count;
    pending->query.range = vocab->sorted + range.begin;
    pending->query.range_count = range.end - range.begin;
    return true;
}

static void add_query(mw_pass *pass, mw_job *job, const mw_wanted *wanted) {
    const mw_need *need = &wanted->need;
    mw_pending *pending = &pass->queries[pass->count++];
    size_t room =
        pass->session->engine.context - MW_MIN(need->length, pass->session->engine.context);
    size_t allowed = (size_t)job->settings.max_tokens - job->completion.output.steps.count;
    pending->query = (mw_query){.path = job->wanted_ids.at + wanted->path,
                                .length = need->length,
                                .key = need->key.secret,
                                .ask = need->ask,
                                .prefix = need->rest ? need->rest : "",
                                .prefix_length = need->rest_length,
                                .top = need->top,
                                .seed = need->seed,
                                .stream = job->number,
                                .generated = job->completion.output.steps.count,
                                .remaining = MW_MIN(room, allowed),
                                .settings = &job->settings};
    pending->key = need->key;
    pending->job = job;
    pending->once = need->once;
    pending->answered = false;
    pending->tokens = 0;
    pending->failed = !name_tokens(pass->session->vocab, need, pending);
    if (pending->failed)
        mw_describe(&pending->error, MW_ERROR_MEMORY, "out of memory");
}

static void include(mw_pass *pass, mw_job *job, mw_wanted *wanted) {
    size_t index = 0;
    while (index < pass->count && !mw_same_key(pass->queries[index].key, wanted->need.key))
        index++;
    if (index == pass->session->engine.max_rows) {
        wanted->query = MW_NOT_ASKED;
        return;
    }
    if (index == pass->count)
        add_query(pass, job, wanted);
    pass->queries[index].once &= wanted->need.once;
    wanted->query = index;
}

/* Every job's first need goes before any job's second, so none is crowded out. */
void mw_pass_gather(mw_pass *pass) {
    pass->count = 0;
    for (mw_job *job = pass->session->oldest; job && job->wanted.count; job = job->newer)
        include(pass, job, &job->wanted.at[0]);
    for (mw_job *job = pass->session->oldest; job && job->wanted.count; job = job->newer)
        for (size_t i = 1; i < job->wanted.count; i++)
            include(pass, job, &job->wanted.at[i]);
}

const mw_error *mw_pass_settle(const mw_pass *pass, mw_job *job) {
    mw_cost *cost = &job->result.cost;
    size_t rows = cost->rows;
    for (size_t i = 0; i < job->wanted.count; i++) {
        size_t index = job->wanted.at[i].query;
        bool counted = index == MW_NOT_ASKED;
        for (size_t earlier = 0; earlier < i; earlier++)
            counted |= job->wanted.at[earlier].query == index;
        if (!counted) {
            cost->rows += pass->queries[index].answered;
            cost->tokens += pass->queries[index].tokens;
        }
    }
    size_t needed = job->wanted.at[0].query;
    if (needed == MW_NOT_ASKED)
        return NULL;
    /* An engine may spread one answer over many calls. */
    cost->passes += cost->rows > rows && pass->queries[needed].answered;
    return pass->queries[needed].failed ? &pass->queries[needed].error : NULL;
}

size_t mw_pass_count(const mw_pass *pass) {
    return pass->count;
}

const mw_query *mw_pass_query(const mw_pass *pass, size_t index) {
    return index < pass->count ? &pass->queries[index].query : NULL;
}

static mw_pending *open_query(mw_pass *pass, size_t index) {
    if (index >= pass->count || pass->queries[index].answered || pass->queries[index].failed)
        return NULL;
    return &pass->queries[index];
}

static mw_status store_row(mw_session *session, mw_pending *pending, mw_row row) {
    MW_TRY(mw_check_row(row, &pending->error));
    if (pending->query.ask == MW_ASK_TOKEN)
        return mw_fail(&pending->error, MW_ERROR_ENGINE, "the engine gave a row for a token");
    mw_model_row *stored = mw_cache_insert(&session->cache, pending->key, session->vocab->size,
                                           row.type == MW_F64, pending->once);
    MW_ALLOCATED(stored, &pending->error);
    mw_logits_fill(stored->logits, row);
    stored->top = mw_logits_max(&session->sampler->kernels, stored->logits);
    stored->log_total = session->engine.narrow ? 0 : NAN;
    if (stored->top == INFINITY) {
        mw_logits_share_infinity(stored->logits);
        stored->top = 0;
    }
    return MW_OK;
}

void mw_pass_answer(mw_pass *pass, size_t index, mw_row row) {
    mw_pending *pending = open_query(pass, index);
    if (!pending)
        return;
    pending->answered = store_row(pass->session, pending, row) == MW_OK;
    pending->failed = !pending->answered;
}

static mw_status offer_token(const mw_vocab *vocab, mw_pending *pending, const mw_choice *choices,
                             size_t count) {
    if (pending->query.ask != MW_ASK_TOKEN || !count)
        return mw_fail(&pending->error, MW_ERROR_ENGINE, "the engine gave a token for a row");
    for (size_t i = 0; i < count; i++)
        if (mw_check_ids(&choices[i].token, 1, vocab->size, "", NULL) != MW_OK || choices[i].typed)
            return mw_fail(&pending->error, MW_ERROR_ENGINE, "the engine gave the bad token id %d",
                           choices[i].token);
    MW_ALLOCATED(MW_APPEND(&pending->job->completion.offered, choices, count), &pending->error);
    return MW_OK;
}

void mw_pass_answer_token(mw_pass *pass, size_t index, const mw_choice *choices, size_t count) {
    mw_pending *pending = open_query(pass, index);
    if (!pending)
        return;
    pending->answered = offer_token(pass->session->vocab, pending, choices, count) == MW_OK;
    pending->failed = !pending->answered;
}

void mw_pass_fail(mw_pass *pass, size_t index, const mw_error *error) {
    mw_pending *pending = open_query(pass, index);
    if (pending) {
        pending->failed = true;
        pending->error = *error;
    }
}

void mw_pass_add_tokens(mw_pass *pass, size_t index, size_t tokens) {
    if (index < pass->count)
        pass->queries[index].tokens += tokens;
}

bool mw_pass_interrupted(const mw_pass *pass) {
    for (const mw_job *job = pass->session->oldest; job && job->wanted.count; job = job->newer)
        if (mw_job_is_interrupted(job))
            return true;
    return false;
}
