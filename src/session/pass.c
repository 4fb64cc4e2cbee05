#include "session/pass.h"

#include "session/job.h"

/* Spells out the narrow question: a node's prefix tokens and range, or one id among all. */
static bool name_tokens(const mw_vocab *vocab, const mw_need *need, mw_pass_entry *entry) {
    mw_range range = mw_whole_vocab(vocab);
    entry->ids.count = 0;
    if (need->id && !MW_PUSH(&entry->ids, *need->id))
        return false;
    if (need->rest && !mw_tokens_along(vocab, need->rest, need->rest_length, &entry->ids, &range))
        return false;
    if (need->rest_length)
        range.begin = mw_range_exact_end(vocab, range, need->rest_length);
    entry->query.ids = entry->ids.at;
    entry->query.id_count = entry->ids.count;
    entry->query.range = vocab->sorted + range.begin;
    entry->query.range_count = range.end - range.begin;
    return true;
}

static void add_query(mw_pass *pass, mw_job *job, const mw_need *need) {
    mw_pass_entry *entry = &pass->queries[pass->count++];
    entry->query = (mw_query){.path = job->paths.at + need->path_start,
                              .length = need->length,
                              .key = need->key.secret,
                              .ask = need->ask,
                              .prefix = need->rest ? need->rest : "",
                              .prefix_length = need->rest_length,
                              .top = need->top,
                              .seed = need->seed,
                              .stream = job->number,
                              .generated = need->generated,
                              .remaining = need->remaining,
                              .settings = &job->plan->settings};
    entry->key = need->key;
    entry->job = job;
    entry->once = need->once;
    entry->answered = false;
    entry->tokens = 0;
    entry->failed = !name_tokens(pass->session->vocab, need, entry);
    if (entry->failed)
        mw_describe(&entry->error, MW_ERROR_MEMORY, "out of memory");
}

/* Between keys, a pass gains little past twice its fixed cost in rows, and the likeliest key waits.
 */
static size_t most_rows(const mw_session *session) {
    size_t most = session->engine.max_rows;
    double few = fmax(2 * session->engine.pass_cost, 1);
    return session->idle.is_running && few < (double)most ? (size_t)few : most;
}

static void include(mw_pass *pass, mw_job *job, mw_need *need) {
    size_t index = 0;
    while (index < pass->count && !mw_same_key(pass->queries[index].key, need->key))
        index++;
    if (index == most_rows(pass->session)) {
        need->query = MW_NOT_ASKED;
        return;
    }
    if (index == pass->count)
        add_query(pass, job, need);
    pass->queries[index].once &= need->once;
    need->query = index;
}

/* Every job's first need goes before any job's second, so none is crowded out. */
void mw_pass_gather(mw_pass *pass) {
    const mw_turn *first = pass->session->turns.at;
    size_t admitted = pass->session->admitted;
    pass->count = 0;
    for (size_t i = 0; i < admitted; i++)
        include(pass, first[i].job, &first[i].job->needs.at[0]);
    for (size_t i = 0; i < admitted; i++)
        for (size_t later = 1; later < first[i].job->needs.count; later++)
            include(pass, first[i].job, &first[i].job->needs.at[later]);
}

const mw_error *mw_pass_settle(const mw_pass *pass, mw_job *job) {
    mw_cost *cost = &job->result.cost;
    size_t rows = cost->rows;
    for (size_t i = 0; i < job->needs.count; i++) {
        size_t index = job->needs.at[i].query;
        bool counted = index == MW_NOT_ASKED;
        for (size_t earlier = 0; earlier < i; earlier++)
            counted |= job->needs.at[earlier].query == index;
        if (!counted) {
            cost->rows += pass->queries[index].answered;
            cost->tokens += pass->queries[index].tokens;
        }
    }
    size_t needed = job->needs.at[0].query;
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

static mw_pass_entry *open_query(mw_pass *pass, size_t index) {
    if (index >= pass->count || pass->queries[index].answered || pass->queries[index].failed)
        return NULL;
    return &pass->queries[index];
}

static mw_status store_row(mw_session *session, mw_pass_entry *entry, mw_row row) {
    MW_TRY(mw_check_row(row, &entry->error));
    if (entry->query.ask == MW_ASK_TOKEN)
        return mw_fail(&entry->error, MW_ERROR_ENGINE, "the engine gave a row for a token");
    mw_model_row *stored =
        mw_cache_insert(&session->cache, entry->key, session->vocab->size, row.type == MW_F64,
                        entry->once ? MW_ROW_ONCE : mw_session_tier(session));
    MW_ALLOCATED(stored, &entry->error);
    mw_logits_fill(stored->logits, row);
    stored->top = mw_logits_max(&session->sampler->loops, stored->logits);
    stored->log_total = session->traits.partial_rows ? 0 : NAN;
    if (stored->top == INFINITY) {
        mw_logits_share_infinity(stored->logits);
        stored->top = 0;
    }
    return MW_OK;
}

void mw_pass_answer(mw_pass *pass, size_t index, mw_row row) {
    mw_pass_entry *entry = open_query(pass, index);
    if (!entry)
        return;
    entry->answered = store_row(pass->session, entry, row) == MW_OK;
    entry->failed = !entry->answered;
}

static mw_status offer_token(const mw_vocab *vocab, mw_pass_entry *entry, const mw_choice *choices,
                             size_t count) {
    if (entry->query.ask != MW_ASK_TOKEN || !count)
        return mw_fail(&entry->error, MW_ERROR_ENGINE, "the engine gave a token for a row");
    for (size_t i = 0; i < count; i++)
        if (mw_check_ids(&choices[i].token, 1, vocab->size, "", NULL) != MW_OK || choices[i].typed)
            return mw_fail(&entry->error, MW_ERROR_ENGINE, "the engine gave the bad token id %d",
                           choices[i].token);
    MW_ALLOCATED(MW_APPEND(&entry->job->drawn, choices, count), &entry->error);
    return MW_OK;
}

void mw_pass_answer_token(mw_pass *pass, size_t index, const mw_choice *choices, size_t count) {
    mw_pass_entry *entry = open_query(pass, index);
    if (!entry)
        return;
    entry->answered = offer_token(pass->session->vocab, entry, choices, count) == MW_OK;
    entry->failed = !entry->answered;
}

void mw_pass_fail(mw_pass *pass, size_t index, const mw_error *error) {
    mw_pass_entry *entry = open_query(pass, index);
    if (entry) {
        entry->failed = true;
        entry->error = *error;
    }
}

void mw_pass_add_tokens(mw_pass *pass, size_t index, size_t tokens) {
    if (index < pass->count)
        pass->queries[index].tokens += tokens;
}

uint64_t mw_pass_scope(const mw_pass *pass, size_t index) {
    return mw_scope(&pass->queries[index].job->work);
}

bool mw_pass_is_idle(const mw_pass *pass) {
    return pass->session->idle.is_running;
}

bool mw_pass_interrupted(const mw_pass *pass) {
    const mw_idle *idle = &pass->session->idle;
    if (idle->is_wanted)
        return idle->is_wanted(idle->user);
    for (size_t i = 0; i < pass->session->admitted; i++)
        if (mw_job_is_interrupted(pass->session->turns.at[i].job))
            return true;
    return false;
}
