/* The cache, batches, deadlines and cancelling. */
#include "check.h"

#include <stdio.h>

static void assert_same(const mw_result *a, const mw_result *b) {
    assert_string_equal(a->text, b->text);
    assert_int_equal(a->prompt_length, b->prompt_length);
    assert_memory_equal(a->prompt, b->prompt, a->prompt_length * sizeof(mw_token));
    assert_int_equal(a->suggestion_count, b->suggestion_count);
    for (size_t i = 0; i < a->probability_count; i++)
        assert_near(a->probabilities[i], b->probabilities[i], 0);
    for (size_t i = 0; i < a->suggestion_count; i++)
        assert_string_equal(a->suggestions[i].text, b->suggestions[i].text);
}

/* Types, deletes, or changes a byte higher up. */
static void edit(char *text, uint64_t random) {
    size_t length = strlen(text);
    if (random % 8 < 5 && length < 500)
        table_random_text(random, 1 + random / 8 % 3, text + length);
    else if (random % 8 == 5 && length)
        text[length - 1] = '\0';
    else if (length)
        text[random / 8 % length] = "ab "[random / 4096 % 3];
}

TEST(after_any_edits_the_cache_changes_no_answer) {
    static const mw_question questions[] = {MW_COMPLETE, MW_COMPLETE, MW_NEXT_BYTE, MW_SUGGEST};
    for (uint64_t seed = 0; seed < 6; seed++) {
        table warm = {.engine = {.cache_bytes = 3000, .context = 96}},
              cold = {.engine.context = 96};
        char documents[3][512] = {""};
        table_randomize(&warm, seed), table_randomize(&cold, seed);
        open_table(&warm), open_table(&cold);
        for (uint64_t key = 0; key < 600; key++) {
            char *text = documents[mw_mix(seed, key / 7) % 3];
            const char *settings = "truncate=1 temperature=1 seed=9 max_tokens=5 budget=8";
            edit(text, mw_mix(key, seed));
            mw_session_clear(cold.session, true);
            mw_job *a = ask(&warm, questions[key % 4], text, settings),
                   *b = ask(&cold, questions[key % 4], text, settings);
            assert_same(mw_job_result(a), mw_job_result(b));
            mw_job_free(a), mw_job_free(b);
        }
        assert_true(warm.rows < cold.rows);
        table_close(&warm), table_close(&cold);
    }
}

static size_t rows_for(table *t, const char *prompt) {
    mw_job *job = ask(t, MW_COMPLETE, prompt, "max_tokens=1 conditioning=0");
    size_t rows = mw_job_result(job)->cost.rows;
    mw_job_free(job);
    return rows;
}

TEST(the_least_recently_used_row_goes_first) {
    table t = {.tokens = "a|b|c", .seed = 1, .engine.cache_bytes = 320};
    open_table(&t);
    assert_int_equal(rows_for(&t, "a") + rows_for(&t, "b"), 2);
    assert_int_equal(rows_for(&t, "a"), 0);
    assert_int_equal(rows_for(&t, "c"), 1);
    assert_int_equal(rows_for(&t, "a"), 0);
    assert_int_equal(rows_for(&t, "b"), 1);
    table_close(&t);
}

TEST(a_key_tokenizes_only_near_the_edit_and_seldom_moves_the_start) {
    static char text[20000];
    table t = {.engine.context = 400};
    table_randomize(&t, 3);
    open_table(&t);
    table_random_text(1, sizeof text - 1, text);
    mw_request request = mw_request_for(MW_COMPLETE, text);
    size_t moves = 0, last = 0;
    for (request.text_length = 19000; request.text_length < 19300; request.text_length++) {
        t.tokenized = 0;
        char *higher_up = &text[request.text_length * 31 % 18000];
        if (request.text_length % 50 == 0 && *higher_up == 'a')
            *higher_up = 'b';
        mw_job *job = run_with(&t, request, "truncate=1 max_tokens=2");
        const mw_result *result = mw_job_result(job);
        assert_true(!last || request.text_length % 50 == 0 || t.tokenized < 2000);
        assert_true(result->notes & MW_NOTE_TRUNCATED && result->prompt_length <= 400);
        moves += result->prompt_length + 50 < last;
        last = result->prompt_length;
        mw_job_free(job);
    }
    assert_in_range(moves, 1, 3);
    table_close(&t);
}

TEST(the_context_bounds_the_prompt_and_ends_the_text) {
    table t = {.tokens = "a", .seed = 1, .engine.context = 6};
    open_table(&t);
    mw_job *job = ask(&t, MW_COMPLETE, "aaaa", "min_tokens=99");
    assert_string_equal(mw_job_result(job)->text, "aa");
    assert_int_equal(mw_job_result(job)->finish, MW_FINISH_LENGTH);
    mw_job_free(job);
    mw_error error;
    mw_request request = mw_request_for(MW_COMPLETE, "aaaaaaa");
    assert_int_equal(mw_run(t.session, &request, &job, &error), MW_ERROR_CONTEXT);
    assert_names(error, "7 tokens, but the context holds 6");
    table_close(&t);
}

TEST(batched_jobs_share_passes_and_equal_their_solo_runs) {
    table t = {0};
    table_randomize(&t, 2);
    open_table(&t);
    mw_job *jobs[9];
    char prompts[9][64], texts[9][64];
    for (size_t i = 0; i < MW_COUNT(jobs); i++) {
        table_random_text(i, 2 + 7 * (i % 8), prompts[i]);
        snprintf(texts[i], sizeof texts[i], "temperature=1 min_tokens=%zu repetition_penalty=%zu",
                 4 + i, 1 + i % 2);
        mw_settings *settings = settings_from(texts[i]);
        mw_request request = mw_request_for(MW_COMPLETE, prompts[i]);
        request.settings = settings;
        assert_int_equal(mw_job_start(t.session, &request, &jobs[i], NULL), MW_OK);
        mw_settings_free(settings);
    }
    size_t longest = 0;
    for (size_t i = 0; i < MW_COUNT(jobs); i++) {
        assert_int_equal(mw_job_wait(jobs[i], NULL), MW_OK);
        longest = MW_MAX(longest, mw_job_result(jobs[i])->cost.passes);
    }
    assert_in_range(t.passes, longest, longest + 1);
    for (size_t i = 0; i < MW_COUNT(jobs); i++) {
        char replay[700];
        assert_true(mw_job_result(jobs[i])->seed < (uint64_t)1 << 53);
        snprintf(replay, sizeof replay, "%s seed=%llu", texts[i],
                 (unsigned long long)mw_job_result(jobs[i])->seed);
        mw_session_clear(t.session, true);
        mw_job *solo = ask(&t, MW_COMPLETE, prompts[i], replay);
        assert_same(mw_job_result(solo), mw_job_result(jobs[i]));
        mw_job_free(solo), mw_job_free(jobs[i]);
    }
    table_close(&t);
}

/* The row after `b` is all NaN. */
static mw_status answer_badly(void *user, mw_pass *pass, mw_error *error) {
    (void)user, (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        float value = query->path[query->length - 1] == 3 ? NAN : 1;
        mw_pass_answer(pass, i, (mw_row){(float[]){NAN, NAN, value, NAN}, MW_F32, 1});
    }
    return MW_OK;
}

TEST(one_job_fails_or_is_cancelled_or_is_late_alone) {
    static const char *const prompts[] = {"b", "a", "a", "a"};
    static const char *const texts[] = {"", "max_tokens=inf", "max_tokens=inf timeout_ms=20",
                                        "max_tokens=5"};
    table t = {.tokens = "a|b", .engine.evaluate = answer_badly};
    open_table(&t);
    mw_job *jobs[4];
    for (size_t i = 0; i < 4; i++) {
        mw_settings *settings = settings_from(texts[i]);
        mw_request request = mw_request_for(MW_COMPLETE, prompts[i]);
        request.settings = settings;
        mw_job_start(t.session, &request, &jobs[i], NULL);
        mw_settings_free(settings);
    }
    assert_int_equal(mw_job_wait(jobs[3], NULL), MW_OK);
    assert_string_equal(mw_job_result(jobs[3])->text, "aaaaa");
    mw_job_cancel(jobs[1]);
    assert_int_equal(mw_job_wait(jobs[0], NULL), MW_ERROR_DEAD_END);
    assert_int_equal(mw_job_wait(jobs[1], NULL), MW_ERROR_CANCELLED);
    assert_string_equal(mw_job_result(jobs[1])->text, "aaaaa");
    assert_int_equal(mw_job_wait(jobs[2], NULL), MW_OK);
    assert_int_equal(mw_job_result(jobs[2])->finish, MW_FINISH_DEADLINE);
    for (size_t i = 0; i < 4; i++)
        mw_job_free(jobs[i]);
    table_close(&t);
}

TEST(structs_may_be_older_or_newer_than_the_library) {
    table t = {.tokens = "a|b", .seed = 1};
    open_table(&t);
    struct {
        mw_request known;
        size_t later;
    } grown = {mw_request_for(MW_COMPLETE, "a"), 0};
    mw_job *job;
    for (int newer = 0; newer < 2; newer++) {
        grown.known.size = newer ? sizeof grown : offsetof(mw_request, ids);
        mw_job_free(run_request(&t, &grown.known));
    }
    grown.later = 1;
    assert_int_equal(mw_run(t.session, &grown.known, &job, NULL), MW_ERROR_UNSUPPORTED);
    grown.known.size = 0;
    assert_int_equal(mw_run(t.session, &grown.known, &job, NULL), MW_ERROR_ARGUMENT);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_any_edits_the_cache_changes_no_answer),
        cmocka_unit_test(the_least_recently_used_row_goes_first),
        cmocka_unit_test(a_key_tokenizes_only_near_the_edit_and_seldom_moves_the_start),
        cmocka_unit_test(the_context_bounds_the_prompt_and_ends_the_text),
        cmocka_unit_test(batched_jobs_share_passes_and_equal_their_solo_runs),
        cmocka_unit_test(one_job_fails_or_is_cancelled_or_is_late_alone),
        cmocka_unit_test(structs_may_be_older_or_newer_than_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
