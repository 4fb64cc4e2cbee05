/* Makes each allocation fail in turn. The linker sends the core's calls through the wrappers. */
#include "check.h"

#include <stdio.h>

#include "pattern.h"

static long calls, doomed = -1, held;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

void *__wrap_realloc(void *memory, size_t size) {
    if (calls++ == doomed)
        return NULL;
    held += !memory;
    return __real_realloc(memory, size);
}

void *__wrap_malloc(size_t size) {
    return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *memory = __wrap_realloc(NULL, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void __wrap_free(void *memory) {
    held -= memory != NULL;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool no_noise(void *user, uint64_t sample, size_t step, double *noise, size_t count) {
    (void)user, (void)sample, (void)step;
    return memset(noise, 0, count * sizeof *noise);
}

static mw_status fingerprint(table *t, mw_question question, const char *text, size_t cut,
                             double *sum, mw_error *error) {
    mw_settings *settings = settings_from(text);
    mw_request request =
        mw_request_for(question, "ab aab ba a\xFF b aaab ab a ba bab a b abaa ab\xC3");
    request.text_length -= cut;
    request.settings = settings;
    request.continuation = "\xA9 ab";
    request.continuation_length = 4;
    mw_job *job = NULL;
    mw_status status = settings ? mw_settings_add_bias(settings, &(mw_token){8}, 1, 1, error)
                                : mw_no_memory(error);
    if (status == MW_OK && (status = mw_settings_add_end_token(settings, 4, error)) == MW_OK)
        status = mw_run(t->session, &request, &job, error);
    const mw_result *r = job ? mw_job_result(job) : NULL;
    if (r)
        *sum += (double)(r->text_length + r->suggestion_count + r->branch_count) + r->logprob +
                (r->probabilities ? r->probabilities[2] : 0);
    mw_job_free(job);
    mw_settings_free(settings);
    return status;
}

/* Stands in for XGrammar, after the core has written the grammar. */
static mw_status compile(void *user, const char *gbnf, size_t length, mw_recognizer *recognizer,
                         mw_error *error) {
    static pattern p = {as_then_b};
    (void)user, (void)gbnf, (void)length, (void)error;
    *recognizer = pattern_recognizer(&p);
    return MW_OK;
}

static mw_status ask_under_rules(table *t, double *sum, mw_error *error) {
    static const char *const rules[] = {
        "regex=a+b|[b-d]{2,3}", "regex=a+b exact_rules=1 temperature=0.8 seed=1 budget=3 ban=aaa",
        "grammar=root::=[a]+[b] logprobs=1",
        "json_schema={\"properties\":{\"a\":{\"type\":\"integer\",\"minimum\":3}}}"};
    mw_session_set_compiler(t->session, compile, NULL);
    for (size_t i = 0; i < MW_COUNT(rules); i++) {
        char text[128];
        snprintf(text, sizeof text, "max_tokens=3 %s", rules[i]);
        MW_TRY(fingerprint(t, MW_COMPLETE, text, 2, sum, error));
    }
    return MW_OK;
}

/* Idle work has nobody to report to, so what counts is that the next answer is right. */
static mw_status ask_as_an_editor(table *t, double *sum, mw_error *error) {
    MW_TRY(fingerprint(t, MW_INLINE, "min_confidence=0.05 max_tokens=3 count=2", 3, sum, error));
    mw_session_idle(t->session, NULL, NULL);
    return fingerprint(t, MW_INLINE, "min_confidence=0.05 max_tokens=3", 2, sum, error);
}

static mw_status ask_in_a_project(table *t, double *sum, mw_error *error) {
    mw_request request = mw_request_for(MW_SUGGEST, "b aba");
    mw_settings *settings = settings_from("budget=4 count=1");
    mw_job *job = NULL;
    request.settings = settings;
    mw_status status =
        settings ? mw_project_new(t->vocab, &request.project, error) : mw_no_memory(error);
    if (status == MW_OK)
        status = mw_project_set_file(request.project, "a", "b abaab b abab", 14, error);
    if (status == MW_OK && (status = mw_run(t->session, &request, &job, error)) == MW_OK)
        *sum += mw_job_result(job)->suggestions->probability;
    mw_job_free(job);
    mw_project_free(request.project);
    mw_settings_free(settings);
    return status;
}

static mw_status ask_the_rest(table *t, double *sum, mw_error *error) {
    static const char *const completions[] = {
        ("temperature=1 seed=1 top_p=0.8 ban=aa ban=b stop=bbb max_tokens=6 min_tokens=6 "
         "tail_bytes=5"),
        "temperature=1.5 seed=2 logprobs=2 prompt_logprobs=1 max_tokens=3",
        "min_confidence=0.01 max_tokens=4",
        "temperature=1 seed=1 phrase=ab:2 phrase=ba:-1 budget=3 max_tokens=2",
        "choices=a choices=ab~b logprobs=1 budget=4"};
    for (size_t i = 0; i < MW_COUNT(completions); i++)
        MW_TRY(fingerprint(t, MW_COMPLETE, completions[i], i, sum, error));
    for (int question = MW_NEXT_BYTE; question <= MW_EXPLAIN; question++)
        MW_TRY(fingerprint(t, (mw_question)question, "budget=4 tail_bytes=4", 0, sum, error));
    for (int question = MW_EXPLAIN; question <= MW_CHOOSE; question += 2)
        MW_TRY(
            fingerprint(t, (mw_question)question, "budget=3 choices=a choices=ab", 0, sum, error));
    mw_token ids[6], *tokens;
    size_t count;
    MW_TRY(mw_tokenize(t->vocab, "ab", 2, MW_CONTINUING, &tokens, &count, error));
    mw_free(tokens);
    mw_settings *settings = settings_from("");
    MW_ALLOCATED(settings, error);
    mw_settings_set_noise(settings, no_noise, NULL);
    mw_status status = mw_sample_sequences(
        t->session, &(mw_sequences){sizeof(mw_sequences), 2, 3, TABLE_BOS, 2, .settings = settings},
        ids, error);
    mw_settings_free(settings);
    return status;
}

/* Whatever fails, the cause is named, nothing leaks, and the session still answers rightly. */
static void fail_each_allocation(mw_status (*ask_everything)(table *, double *, mw_error *)) {
    for (int spaced = 0; spaced < 2; spaced++) {
        double expected = 0;
        for (long turn = -1, total = 0; turn < total; turn++) {
            table t = {.adds_space = spaced, .engine = {.pass_cost = 32, .cache_bytes = 4000}};
            table_randomize(&t, 1);
            mw_error error;
            double sum = 0;
            calls = held = 0;
            doomed = turn;
            mw_status status = table_open(&t, &error);
            if (status == MW_OK)
                status = ask_everything(&t, &sum, &error);
            doomed = -1;
            if (turn < 0)
                total = calls, expected = sum;
            /* The table's own tokenizer allocates too. */
            assert_true(status == MW_OK ||
                        (turn >= 0 && (status == MW_ERROR_MEMORY || status == MW_ERROR_CALLBACK)));
            if (status != MW_OK && t.session) {
                sum = 0;
                assert_int_equal(ask_everything(&t, &sum, &error), MW_OK);
            }
            assert_true(!t.session || sum == expected);
            table_close(&t);
            assert_int_equal(held, 0);
            assert_true(total > 50);
        }
    }
}

TEST(every_allocation_may_fail) {
    fail_each_allocation(ask_the_rest);
    fail_each_allocation(ask_under_rules);
    fail_each_allocation(ask_as_an_editor);
    fail_each_allocation(ask_in_a_project);
}

TEST(sampling_allocates_nothing) {
    static float row[5000];
    mw_sampler *sampler;
    mw_sampler_new(MW_COUNT(row), &sampler, NULL);
    for (const char *const *text =
             (const char *const[]){"", "temperature=1 top_p=0.9",
                                   "temperature=1 typical_p=0.5 top_k=900 repetition_penalty=2",
                                   NULL};
         *text; text++) {
        mw_settings *settings = settings_from(*text);
        mw_token token;
        calls = 0;
        assert_int_equal(mw_sampler_draw(sampler, settings,
                                         &(mw_draw){sizeof(mw_draw), .row = {row, MW_F32, 1}},
                                         &token, NULL),
                         MW_OK);
        assert_int_equal(calls, 0);
        mw_settings_free(settings);
    }
    mw_sampler_free(sampler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(sampling_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
