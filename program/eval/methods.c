#include "methods.h"

typedef struct {
    mw_session *session;
    const mw_vocab *vocab;
    mw_settings *settings;
    int method;
    mw_tokens path; /* what the rivals take as given */
    mw_bytes rest;  /* and the bytes that they must still spell */
    mw_text word;
    size_t matched;
    bool wrong;
    method_outcome *outcome;
    mw_error *error;
} trial;

static bool match_word(trial *t, const char *text, size_t length) {
    size_t count = MW_MIN(length, t->word.length - t->matched);
    if (count && memcmp(text, t->word.bytes + t->matched, count) != 0)
        t->wrong = true;
    t->matched += count;
    return !t->wrong && t->matched < t->word.length;
}

static bool on_text(void *user, const mw_chunk *chunk) {
    return match_word(user, chunk->text, chunk->length);
}

static mw_status ask(trial *t, mw_question question, mw_text text, mw_job **job) {
    mw_request request = {.size = sizeof request,
                          .question = question,
                          .text = text.bytes,
                          .text_length = text.length,
                          .ids = t->path.at,
                          .id_count = t->path.count,
                          .settings = t->settings,
                          .on_text = on_text,
                          .user = t};
    return mw_run(t->session, &request, job, t->error);
}

static void add_cost(trial *t, mw_cost cost) {
    t->outcome->cost.passes += cost.passes;
    t->outcome->cost.rows += cost.rows;
}

static mw_status write_word(trial *t, mw_text text) {
    mw_job *job;
    bool first_byte_ahead = !t->matched;
    MW_TRY(ask(t, MW_COMPLETE, text, &job));
    if (first_byte_ahead)
        add_cost(t, mw_job_result(job)->first_byte);
    mw_job_free(job);
    return MW_OK;
}

static mw_status add_next_bytes(trial *t, mw_text text, double weight) {
    mw_job *job;
    MW_TRY(ask(t, MW_NEXT_BYTE, text, &job));
    for (size_t i = 0; i < MW_COUNT(t->outcome->bytes); i++)
        t->outcome->bytes[i] += weight * mw_job_result(job)->probabilities[i];
    mw_job_free(job);
    return MW_OK;
}

/* Healing needs one token to reach the cursor; masking allows several. */
static bool is_allowed(const trial *t, mw_piece piece, size_t offset) {
    size_t rest = t->rest.count - offset;
    return piece.kind == MW_TOKEN_TEXT && piece.length &&
           (t->method == MASKING || piece.length >= rest) &&
           !memcmp(piece.bytes, t->rest.at + offset, MW_MIN(piece.length, rest));
}

/* The rivals renormalize at each step. A branch that is lighter than the tolerance is dropped, as
 * in the exact search. */
static mw_status spread(trial *t, size_t offset, double weight) {
    if (offset == t->rest.count)
        return add_next_bytes(t, (mw_text){0}, weight);
    mw_job *job;
    MW_TRY(ask(t, MW_NEXT_TOKEN, (mw_text){0}, &job));
    const double *p = mw_job_result(job)->probabilities;
    mw_token size = (mw_token)mw_vocab_size(t->vocab);
    double allowed = 0, tolerance = mw_settings_get(t->settings, "tolerance");
    for (mw_token id = 0; id < size; id++)
        if (is_allowed(t, mw_vocab_piece(t->vocab, id), offset))
            allowed += p[id];
    mw_status status = MW_OK;
    for (mw_token id = 0; id < size && status == MW_OK && allowed > 0; id++) {
        mw_piece piece = mw_vocab_piece(t->vocab, id);
        double share = weight * p[id] / allowed;
        if (!is_allowed(t, piece, offset))
            continue;
        if (offset + piece.length > t->rest.count) {
            t->outcome->bytes[(unsigned char)piece.bytes[t->rest.count - offset]] += share;
        } else if (share > tolerance / 4) {
            t->path.at[t->path.count++] = id;
            status = spread(t, offset + piece.length, share);
            t->path.count--;
        }
    }
    mw_job_free(job);
    return status;
}

static mw_status decode_masked(trial *t) {
    size_t given = t->path.count;
    for (size_t offset = 0; offset < t->rest.count && !t->wrong;) {
        mw_job *job;
        MW_TRY(ask(t, MW_NEXT_TOKEN, (mw_text){0}, &job));
        const double *p = mw_job_result(job)->probabilities;
        mw_token best = MW_NO_TOKEN;
        for (mw_token id = 0; id < (mw_token)mw_vocab_size(t->vocab); id++)
            if ((best < 0 || p[id] > p[best]) &&
                is_allowed(t, mw_vocab_piece(t->vocab, id), offset))
                best = id;
        add_cost(t, mw_job_result(job)->cost);
        mw_job_free(job);
        mw_piece piece = mw_vocab_piece(t->vocab, best);
        size_t typed = MW_MIN(piece.length, t->rest.count - offset);
        t->wrong = best < 0;
        match_word(t, piece.bytes + typed, piece.length - typed);
        t->path.at[t->path.count++] = best;
        offset += typed;
    }
    if (!t->wrong && t->matched < t->word.length)
        MW_TRY(write_word(t, (mw_text){0}));
    t->path.count = given;
    return MW_OK;
}

/* Starting a job splits the prompt, and runs no pass. */
static mw_status back_up(trial *t, mw_text prompt) {
    mw_request request = {.size = sizeof request,
                          .text = prompt.bytes,
                          .text_length = prompt.length,
                          .settings = t->settings};
    mw_job *job;
    MW_TRY(mw_job_start(t->session, &request, &job, t->error));
    const mw_result *split = mw_job_result(job);
    size_t kept = split->trunk_length;
    mw_text rest = {split->tail, split->tail_length};
    if (t->method == HEALING && kept > 1)
        rest = api_choice_text(t->vocab, (mw_choice){.token = split->prompt[--kept]});
    bool stored = MW_RESERVE(&t->path, kept + rest.length + 1) &&
                  MW_APPEND(&t->path, split->prompt, kept) &&
                  MW_APPEND(&t->rest, rest.bytes, rest.length);
    mw_job_free(job);
    MW_ALLOCATED(stored, t->error);
    return MW_OK;
}

static mw_status run(trial *t, mw_text prompt) {
    mw_session_clear(t->session, false); /* each method pays for its own rows */
    MW_TRY(mw_settings_set(t->settings, "conditioning", t->method >= MASKING, t->error));
    if (t->method == AS_IT_STANDS || t->method == EXACT) {
        MW_TRY(write_word(t, prompt));
        return add_next_bytes(t, prompt, 1);
    }
    MW_TRY(back_up(t, prompt));
    MW_TRY(decode_masked(t));
    return spread(t, 0, 1);
}

mw_status method_try(mw_session *session, mw_settings *settings, int method, mw_text prompt,
                     mw_text word, method_outcome *outcome, mw_error *error) {
    trial t = {.session = session,
               .vocab = mw_session_vocab(session),
               .settings = settings,
               .method = method,
               .word = word,
               .outcome = outcome,
               .error = error};
    memset(outcome, 0, sizeof *outcome);
    mw_status status = run(&t, prompt);
    outcome->word_right = !t.wrong && t.matched == word.length;
    free(t.path.at);
    free(t.rest.at);
    return status;
}
