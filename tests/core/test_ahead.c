/* Drafts and idle work change what an answer costs, and never the answer. */
#include "check.h"

#include <stdio.h>

#include "session/session.h"

/* Rows that hang on the last token alone, so that text repeats and drafts are often right. */
static mw_status evaluate_by_last_token(void *user, mw_pass *pass, mw_error *error) {
    table *t = user;
    (void)error;
    t->passes++;
    for (size_t i = 0; i < mw_pass_count(pass); i++, t->rows++) {
        const mw_query *query = mw_pass_query(pass, i);
        double logits[TABLE_TOKENS];
        table_logprobs(t, &query->path[query->length - 1], 1, logits);
        for (size_t id = 0; id < t->size; id++)
            logits[id] = id == TABLE_EOS ? -INFINITY : 6 * logits[id];
        mw_pass_answer(pass, i, (mw_row){logits, MW_F64, 1});
    }
    return MW_OK;
}

static void open_repetitive(table *t, uint64_t seed, size_t cache_bytes) {
    *t = (table){.tokens = "a|b|c| |ab| a| b| c|bc|.|\n",
                 .seed = seed,
                 .engine = {.evaluate = evaluate_by_last_token, .cache_bytes = cache_bytes}};
    open_table(t);
}

static void assert_same_answer(mw_job *left, mw_job *right) {
    const mw_result *a = mw_job_result(left), *b = mw_job_result(right);
    assert_string_equal(a->text, b->text);
    assert_true(a->finish == b->finish && a->step_count == b->step_count);
    assert_near(a->confidence, b->confidence, 0);
    mw_job_free(left);
    mw_job_free(right);
}

TEST(drafts_save_passes_and_change_no_answer) {
    static const char *const recipes[] = {"",
                                          "temperature=1",
                                          "temperature=0.7 top_p=0.9 min_p=0.05",
                                          "temperature=1.2 typical_p=0.8 top_k=5",
                                          "temperature=1 ban=abab ban=c~a",
                                          "temperature=1 repetition_penalty=1.3 stop=ccc",
                                          "temperature=1 phrase=ab:1 logprobs=2",
                                          "min_confidence=0.0001 cache_rows=0"};
    size_t passes[2] = {0};
    for (uint64_t seed = 0; seed < 64; seed++) {
        table t[2];
        mw_job *jobs[2];
        for (int drafts = 0; drafts < 2; drafts++) {
            char text[128];
            open_repetitive(&t[drafts], seed, 0);
            snprintf(text, sizeof text, "seed=1 max_tokens=48 draft=%d %s", 15 * drafts,
                     recipes[seed % MW_COUNT(recipes)]);
            jobs[drafts] = ask(&t[drafts], MW_COMPLETE, "ab c ab", text);
            passes[drafts] += t[drafts].passes;
        }
        assert_same_answer(jobs[0], jobs[1]);
        table_close(&t[0]);
        table_close(&t[1]);
    }
    assert_true(passes[1] < passes[0] * 3 / 4);
}

/* Rows a pass, for so many samples at once. */
static double width_of_passes(size_t samples, const char *text) {
    table t;
    mw_job *jobs[16];
    mw_settings *settings = settings_from(text);
    open_repetitive(&t, 3, 0);
    for (size_t i = 0; i < samples; i++) {
        mw_token ids[] = {2, (mw_token)(2 + i % 8), (mw_token)(2 + i / 8)};
        mw_request request = {sizeof request, .ids = ids, .id_count = 3, .settings = settings};
        assert_int_equal(mw_job_start(t.session, &request, &jobs[i], NULL), MW_OK);
    }
    while (mw_session_step(t.session)) {
    }
    for (size_t i = 0; i < samples; i++)
        mw_job_free(jobs[i]);
    mw_settings_free(settings);
    table_close(&t);
    return (double)t.rows / (double)t.passes / (double)samples;
}

TEST(busy_batches_draft_less_and_the_setting_is_a_limit) {
    assert_true(width_of_passes(1, "") > 3);
    assert_true(width_of_passes(1, "draft=1") <= 2);
    assert_near(width_of_passes(16, ""), 1, 0);
}

TEST(an_earlier_answer_is_drafted_from) {
    static const rule rules[] = {
        {"x", "a"},   {"x|a", "b"},   {"x|a|b", "c"},   {"x|a|b|c", "d"},   {"x|a|b|c|d", "e"},
        {"y|x", "a"}, {"y|x|a", "b"}, {"y|x|a|b", "c"}, {"y|x|a|b|c", "d"}, {"y|x|a|b|c|d", "e"},
        {0}};
    table t = {.tokens = "a|b|c|d|e|x|y", .rules = rules, .engine.pass_cost = 32};
    size_t passes[2];
    open_table(&t);
    for (size_t i = 0; i < 2; i++) {
        mw_job *job = ask(&t, MW_COMPLETE, i ? "yx" : "x", "conditioning=0");
        assert_string_equal(mw_job_result(job)->text, "abcde");
        passes[i] = mw_job_result(job)->cost.passes;
        mw_job_free(job);
    }
    assert_true(passes[0] == 6 && passes[1] < 4);
    table_close(&t);
}

/* ---- Idle work ---- */

#define GHOST "min_confidence=0.2 max_tokens=6"

TEST(idle_work_has_the_next_keys_ready_and_changes_no_answer) {
    size_t waits[2] = {0};
    for (uint64_t seed = 0; seed < 8; seed++) {
        table t[2];
        char typed[64] = "ab c a";
        open_repetitive(&t[0], seed, 0);
        open_repetitive(&t[1], seed, 0);
        for (size_t length = strlen(typed); length < 30; length++) {
            mw_job *jobs[2];
            for (size_t idles = 0; idles < 2; idles++) {
                jobs[idles] = ask(&t[idles], MW_INLINE, typed, GHOST);
                waits[idles] += mw_job_result(jobs[idles])->cost.passes > 0;
            }
            assert_same_answer(jobs[0], jobs[1]);
            assert_false(mw_session_idle(t[1].session, NULL, NULL));
            table reader;
            open_repetitive(&reader, seed, 0);
            mw_job *key = ask(&reader, MW_COMPLETE, typed, "temperature=1 seed=1 max_tokens=1");
            typed[length] = *mw_job_result(key)->text;
            mw_job_free(key);
            table_close(&reader);
        }
        table_close(&t[0]);
        table_close(&t[1]);
    }
    assert_true(waits[0] > 60 && waits[1] < waits[0] / 3);
}

static bool after_one_pass(void *user) {
    const table *t = user;
    return t->passes > 0;
}

TEST(idle_work_yields_goes_on_and_ends) {
    table t;
    open_repetitive(&t, 1, 0);
    mw_job_free(ask(&t, MW_INLINE, "ab c a", GHOST));
    size_t calls = 0;
    for (bool more = true; more; calls++) {
        t.passes = t.rows = 0;
        more = mw_session_idle(t.session, after_one_pass, &t);
        assert_true(t.passes <= 1 && t.rows <= 4 && calls < 100);
    }
    t.passes = 0;
    assert_true(calls > 2 && !mw_session_idle(t.session, NULL, NULL));
    mw_job_free(ask(&t, MW_INLINE, "c b", GHOST " ahead=0"));
    size_t passes = t.passes;
    assert_true(!mw_session_idle(t.session, NULL, NULL) && t.passes == passes);
    table_close(&t);
}

TEST(idle_work_finishes_what_a_cancelled_request_left) {
    table t;
    mw_job *job;
    mw_request request = mw_request_for(MW_INLINE, "ab c a");
    open_repetitive(&t, 1, 0);
    assert_int_equal(mw_job_start(t.session, &request, &job, NULL), MW_OK);
    mw_job_free(job);
    mw_session_idle(t.session, NULL, NULL);
    job = run_request(&t, &request);
    assert_int_equal(mw_job_result(job)->cost.passes, 0);
    mw_job_free(job);
    table_close(&t);
}

TEST(idle_work_pushes_out_no_row_in_use) {
    table t;
    open_repetitive(&t, 1, 0);
    mw_job_free(ask(&t, MW_INLINE, "ab c a", GHOST));
    t.session->cache.limit = t.session->cache.kept.bytes;
    mw_session_idle(t.session, NULL, NULL);
    assert_true(t.session->idle.rows > 0);
    mw_job *job = ask(&t, MW_INLINE, "ab c a", GHOST);
    assert_int_equal(mw_job_result(job)->cost.passes, 0);
    mw_job_free(job);
    table_close(&t);
}

static bool count_calls(void *calls, uint64_t sample, size_t step, double *noise, size_t count) {
    (void)sample, (void)step;
    ++*(size_t *)calls;
    return memset(noise, 0, count * sizeof *noise);
}

TEST(idle_work_calls_nothing_of_a_job_that_has_ended) {
    table t;
    size_t calls = 0;
    mw_settings *settings = settings_from(GHOST " temperature=1");
    mw_request request = mw_request_for(MW_INLINE, "ab c a");
    mw_settings_set_noise(settings, count_calls, &calls);
    request.settings = settings;
    open_repetitive(&t, 1, 0);
    mw_job_free(run_request(&t, &request));
    mw_settings_free(settings);
    size_t during = calls;
    mw_session_idle(t.session, NULL, NULL);
    assert_true(during > 0 && calls == during);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drafts_save_passes_and_change_no_answer),
        cmocka_unit_test(busy_batches_draft_less_and_the_setting_is_a_limit),
        cmocka_unit_test(an_earlier_answer_is_drafted_from),
        cmocka_unit_test(idle_work_has_the_next_keys_ready_and_changes_no_answer),
        cmocka_unit_test(idle_work_yields_goes_on_and_ends),
        cmocka_unit_test(idle_work_finishes_what_a_cancelled_request_left),
        cmocka_unit_test(idle_work_pushes_out_no_row_in_use),
        cmocka_unit_test(idle_work_calls_nothing_of_a_job_that_has_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
