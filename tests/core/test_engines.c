/* The three ways to be an engine other than answering every row, against enumeration. */
#include "check.h"

#include "sample/random.h"

static const mw_token BOS = TABLE_BOS;

/* ---- A narrow engine, which gives the least that the header allows ---- */

static size_t asked[MW_ASK_TOKEN + 1];

static void give_top(const mw_query *q, const double *all, double *given) {
    for (size_t i = 0; i < q->range_count; i++) {
        size_t better = 0;
        for (size_t j = 0; j < q->range_count; j++)
            better += all[q->range[j]] > all[q->range[i]];
        if (better < q->top)
            given[q->range[i]] = all[q->range[i]];
    }
}

static size_t draw_among(const mw_token *ids, size_t count, const double *all, uint64_t seed,
                         double *mass) {
    *mass = 0;
    for (size_t i = 0; i < count; i++)
        *mass += exp(all[ids[i]]);
    double left = *mass * mw_uniform(&(mw_random){seed, 0});
    size_t drawn = 0;
    while (drawn + 1 < count && (left -= exp(all[ids[drawn]])) > 0)
        drawn++;
    return drawn;
}

static void give_draw(const mw_query *q, const double *all, double *given) {
    double mass;
    size_t drawn = draw_among(q->range, q->range_count, all, q->seed, &mass);
    if (q->range_count)
        given[q->range[drawn]] = log(mass);
}

static int byte_after_prefix(const table *t, const mw_query *q, mw_token id) {
    mw_piece piece = t->pieces[id];
    bool has_one = piece.kind == MW_TOKEN_TEXT && piece.length > q->prefix_length;
    return has_one ? (unsigned char)piece.bytes[q->prefix_length] : -1;
}

static void give_split(const table *t, const mw_query *q, const double *all, double *given) {
    for (size_t i = 0; i < q->range_count; i++) {
        const mw_token *first = q->range;
        while (byte_after_prefix(t, q, *first) != byte_after_prefix(t, q, q->range[i]))
            first++;
        given[*first] = log(exp(given[*first]) + exp(all[q->range[i]]));
    }
}

static void give_token(const table *t, mw_pass *pass, size_t index, const double *all) {
    mw_token ids[TABLE_TOKENS];
    double mass;
    for (size_t id = 0; id < t->size; id++)
        ids[id] = (mw_token)id;
    const mw_query *q = mw_pass_query(pass, index);
    size_t drawn = draw_among(ids, t->size, all, mw_mix(q->seed, q->length), &mass);
    mw_pass_answer_token(pass, index, &(mw_choice){.token = ids[drawn], .logprob = all[drawn]}, 1);
}

static mw_status answer_narrowly(void *user, mw_pass *pass, mw_error *error) {
    const table *t = user;
    (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *q = mw_pass_query(pass, i);
        double all[TABLE_TOKENS], given[TABLE_TOKENS];
        table_logprobs(t, q->path, q->length, all);
        asked[q->ask]++;
        if (q->ask == MW_ASK_TOKEN) {
            give_token(t, pass, i, all);
            continue;
        }
        for (size_t id = 0; id < t->size; id++)
            given[id] = q->ask == MW_ASK_ROW ? all[id] : -INFINITY;
        for (size_t j = 0; j < q->id_count; j++)
            given[q->ids[j]] = all[q->ids[j]];
        for (size_t j = 0; q->ask == MW_ASK_EACH && j < q->range_count; j++)
            given[q->range[j]] = all[q->range[j]];
        if (q->ask == MW_ASK_TOP)
            give_top(q, all, given);
        if (q->ask == MW_ASK_DRAW)
            give_draw(q, all, given);
        if (q->ask == MW_ASK_SPLIT)
            give_split(t, q, all, given);
        mw_pass_answer(pass, i, (mw_row){given, MW_F64, 1});
    }
    return MW_OK;
}

typedef struct {
    table t;
    char prompt[16];
    outcomes truth;
} trial;

static void open_trial(trial *x, uint64_t seed, mw_engine engine) {
    *x = (trial){.t = {.ends_at = 6, .adds_bos = true, .engine = engine}};
    table_randomize(&x->t, seed);
    table_random_text(~seed, 2 + seed % 3, x->prompt);
    open_table(&x->t);
    x->truth = enumerate(&x->t, &BOS, 1, x->prompt);
}

static void close_trial(trial *x) {
    free(x->truth.all.at);
    table_close(&x->t);
}

static double share_that_starts(const outcomes *truth, const char *text) {
    double mass = 0;
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++)
        mass += strncmp(o->text, text, strlen(text)) ? 0 : o->probability;
    return mass / truth->total;
}

static const mw_engine NARROW = {.evaluate = answer_narrowly, .narrow = true};

TEST(narrow_answers_give_the_next_byte_and_scores) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        trial x;
        open_trial(&x, seed, NARROW);
        mw_job *job = ask(&x.t, MW_NEXT_BYTE, x.prompt, WHOLE_TAIL);
        assert_near(next_byte_error(&x.truth, mw_job_result(job)->probabilities), 0, ROUNDING);
        mw_job_free(job);
        mw_request request = mw_request_for(MW_SCORE, x.prompt);
        request.continuation = "ab";
        request.continuation_length = 2;
        job = run_with(&x.t, request, WHOLE_TAIL);
        assert_near(mw_job_result(job)->logprob, log(share_that_starts(&x.truth, "ab")), ROUNDING);
        mw_job_free(job);
        close_trial(&x);
    }
    assert_true(asked[MW_ASK_SPLIT] && !asked[MW_ASK_ROW]);
}

/* By the first two bytes, up to the start of a character, which is dropped if it is cut. */
static size_t bin_of(const char *text) {
    if (!text[0] || text[0] == '\xC3')
        return 256;
    return mw_mix((unsigned char)text[0], text[1] == '\xC3' ? 0 : (unsigned char)text[1]) % 256;
}

TEST(narrow_answers_give_exact_draws) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        trial x;
        double expected[257] = {0}, counts[257] = {0};
        open_trial(&x, seed, NARROW);
        for (const outcome *o = x.truth.all.at; o < x.truth.all.at + x.truth.all.count; o++)
            expected[bin_of(o->text)] += o->probability / x.truth.total;
        mw_request request = mw_request_for(MW_COMPLETE, x.prompt);
        for (; request.sample < 3000; request.sample++) {
            mw_job *job = run_with(&x.t, request, WHOLE_TAIL "temperature=1 seed=1");
            counts[bin_of(mw_job_result(job)->text)]++;
            mw_job_free(job);
        }
        assert_true(passes_chi_square(expected, counts, MW_COUNT(counts)));
        close_trial(&x);
    }
    assert_true(asked[MW_ASK_DRAW] && asked[MW_ASK_TOKEN]);
}

/* ---- An engine that fails some queries ---- */

static mw_status fail_after_b(void *user, mw_pass *pass, mw_error *error) {
    const table *t = user;
    (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *q = mw_pass_query(pass, i);
        double row[TABLE_TOKENS];
        table_logprobs(t, q->path, q->length, row);
        if (q->length > 1 && t->pieces[q->path[1]].bytes[0] == 'b')
            mw_pass_fail(pass, i, &(mw_error){MW_ERROR_ENGINE, "no rows after b"});
        else
            mw_pass_answer(pass, i, (mw_row){row, MW_F64, 1});
    }
    return MW_OK;
}

static mw_job *start(mw_session *session, const char *prompt) {
    mw_job *job;
    mw_settings *settings = settings_from(WHOLE_TAIL);
    mw_request request = mw_request_for(MW_NEXT_BYTE, prompt);
    request.settings = settings;
    assert_int_equal(mw_job_start(session, &request, &job, NULL), MW_OK);
    mw_settings_free(settings);
    return job;
}

static void assert_enumerated(const table *t, mw_job *job, const char *prompt) {
    outcomes truth = enumerate(t, &BOS, 1, prompt);
    assert_int_equal(mw_job_result(job)->error.status, MW_OK);
    assert_near(next_byte_error(&truth, mw_job_result(job)->probabilities), 0, ROUNDING);
    free(truth.all.at);
    mw_job_free(job);
}

TEST(a_failed_query_fails_only_the_jobs_that_need_it) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        trial x;
        mw_error error;
        open_trial(&x, seed, (mw_engine){.evaluate = fail_after_b});
        mw_job *good = start(x.t.session, "aab"), *bad = start(x.t.session, "baa");
        assert_int_equal(mw_job_wait(bad, &error), MW_ERROR_ENGINE);
        assert_names(error, "no rows after b");
        mw_job_wait(good, NULL);
        assert_enumerated(&x.t, good, "aab");
        mw_job_free(bad);
        close_trial(&x);
    }
}

/* ---- A caller that drives the passes ---- */

TEST(a_caller_may_drive_passes_and_answer_late) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        trial x;
        mw_session *session;
        open_trial(&x, seed, (mw_engine){0});
        mw_engine none = {.size = sizeof none, .max_rows = 1 + seed % 5};
        assert_int_equal(mw_session_new(x.t.vocab, &none, &session, NULL), MW_OK);
        mw_job *first = start(session, x.prompt), *second = start(session, "ab a");
        mw_random chance = {seed, 0};
        for (mw_pass *pass; (pass = mw_session_begin_pass(session));) {
            for (size_t i = 0; i < mw_pass_count(pass); i++) {
                const mw_query *q = mw_pass_query(pass, i);
                double row[TABLE_TOKENS];
                table_logprobs(&x.t, q->path, q->length, row);
                if (mw_uniform(&chance) < 0.5)
                    mw_pass_answer(pass, i, (mw_row){row, MW_F64, 1});
            }
            mw_session_end_pass(session, NULL);
        }
        assert_enumerated(&x.t, first, x.prompt);
        assert_enumerated(&x.t, second, "ab a");

        mw_job *failed = start(session, "bbba");
        assert_non_null(mw_session_begin_pass(session));
        mw_session_end_pass(session, &(mw_error){MW_ERROR_ENGINE, "it broke"});
        assert_names(mw_job_result(failed)->error, "it broke");
        mw_job_free(failed);
        mw_session_free(session);
        close_trial(&x);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_answers_give_the_next_byte_and_scores),
        cmocka_unit_test(narrow_answers_give_exact_draws),
        cmocka_unit_test(a_failed_query_fails_only_the_jobs_that_need_it),
        cmocka_unit_test(a_caller_may_drive_passes_and_answer_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
