/* Every question about q, against enumeration on random tables. */
#include "check.h"

#include <stdio.h>

typedef struct {
    table t;
    char prompt[16];
    outcomes truth;
} trial;

static const mw_token BOS = TABLE_BOS;

static void for_random_tables(uint64_t count, void (*check)(trial *)) {
    for (uint64_t seed = 0; seed < count; seed++) {
        trial x = {.t = {.ends_at = seed % 7 + 3, .adds_bos = true}};
        table_randomize(&x.t, seed);
        table_random_text(~seed, seed % 7, x.prompt);
        open_table(&x.t);
        x.truth = enumerate(&x.t, &BOS, 1, x.prompt);
        check(&x);
        free(x.truth.all.at);
        table_close(&x.t);
    }
}

static void check_next_byte(trial *x) {
    mw_job *job = ask(&x->t, MW_NEXT_BYTE, x->prompt, WHOLE_TAIL);
    assert_near(next_byte_error(&x->truth, mw_job_result(job)->probabilities), 0, ROUNDING);
    assert_near(mw_job_result(job)->unexplored, 0, 0);
    mw_job_free(job);
}

TEST(next_byte_equals_enumeration) {
    for_random_tables(300, check_next_byte);
}

static void check_steps(trial *x) {
    const outcome *walked = &x->truth.all.at[x->t.seed * 7919 % x->truth.all.count];
    for (size_t length = 1; length < walked->length; length++) {
        double expected[TABLE_TOKENS] = {0}, total = 0;
        for (const outcome *o = x->truth.all.at; o < x->truth.all.at + x->truth.all.count; o++)
            if (!memcmp(o->path, walked->path, length * sizeof(mw_token))) {
                expected[o->path[length]] += o->probability;
                total += o->probability;
            }
        mw_request request = mw_request_for(MW_NEXT_TOKEN, x->prompt);
        request.path = walked->path + 1;
        request.path_length = length - 1;
        mw_job *job = run_with(&x->t, request, WHOLE_TAIL);
        for (size_t id = 0; id < x->t.size; id++)
            assert_near(mw_job_result(job)->probabilities[id], expected[id] / total, ROUNDING);
        mw_job_free(job);
    }
}

TEST(next_token_equals_enumeration_along_a_path) {
    for_random_tables(200, check_steps);
}

static void check_bound(trial *x) {
    static const char *const limits[] = {"tolerance=0.3", "tolerance=0.01",
                                         "tail_bytes=4 tolerance=0.1", "tail_bytes=inf budget=1",
                                         "tail_bytes=inf tolerance=0.5"};
    for (size_t i = 0; i < MW_COUNT(limits); i++) {
        mw_job *job = ask(&x->t, MW_NEXT_BYTE, x->prompt, limits[i]);
        const mw_result *result = mw_job_result(job);
        outcomes truth = enumerate(&x->t, result->prompt, result->trunk_length,
                                   x->prompt + strlen(x->prompt) - result->tail_length);
        assert_true(next_byte_error(&truth, result->probabilities) <=
                    result->unexplored + ROUNDING);
        assert_true(result->unexplored < 1 && (i != 1 || result->unexplored <= 0.01));
        free(truth.all.at);
        mw_job_free(job);
    }
}

TEST(unexplored_bounds_the_error) {
    for_random_tables(200, check_bound);
}

static void check_score(trial *x) {
    char text[8];
    table_random_text(x->t.seed + 99, 1 + x->t.seed % 4, text);
    double mass = 0;
    for (const outcome *o = x->truth.all.at; o < x->truth.all.at + x->truth.all.count; o++)
        mass += strncmp(o->text, text, strlen(text)) ? 0 : o->probability;
    mw_request request = mw_request_for(MW_SCORE, x->prompt);
    request.continuation = text;
    request.continuation_length = strlen(text);
    mw_job *job = run_with(&x->t, request, WHOLE_TAIL);
    assert_near(mw_job_result(job)->logprob, log(mass / x->truth.total), ROUNDING);
    mw_job_free(job);
}

TEST(score_equals_enumeration) {
    for_random_tables(300, check_score);
}

static mw_result score_part(table *t, const char *text, size_t from, size_t to, const char *how) {
    mw_request request = mw_request_for(MW_SCORE, text);
    request.text_length = from;
    request.continuation = text + from;
    request.continuation_length = to - from;
    mw_job *job = run_with(t, request, how);
    mw_result result = *mw_job_result(job);
    mw_job_free(job);
    return result;
}

static void check_sum(table *t, uint64_t seed, const char *how) {
    char text[16];
    table_random_text(seed, 10, text);
    size_t start = seed % 3, cut = start + mw_mix(seed, 1) % (10 - start);
    mw_result whole = score_part(t, text, start, 10, how),
              left = score_part(t, text, start, cut, how),
              right = score_part(t, text, cut, 10, how);
    double allowed = -log((1 - whole.unexplored) * (1 - left.unexplored) * (1 - right.unexplored));
    assert_near(left.logprob + right.logprob, whole.logprob, allowed + ROUNDING);
}

TEST(scores_add_up_at_any_cut_for_every_bos) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        table t = {.adds_bos = seed % 2, .adds_space = seed % 5 == 0};
        table_randomize(&t, seed / 2);
        open_table(&t);
        for (int bos = -1; bos <= 1; bos++) {
            char how[128];
            snprintf(how, sizeof how, "tail_bytes=inf budget=0 tolerance=%g bos=%d",
                     seed % 3 ? 0 : 0.01, bos);
            check_sum(&t, seed, how);
        }
        table_close(&t);
    }
}

/* In these tables only the space is no word byte. */
static size_t suggestion_length(const char *text) {
    size_t spaces = strspn(text, " "), word = strcspn(text + spaces, " ");
    return word ? spaces + word : 0;
}

static double suggestion_mass(const outcomes *truth, const char *text, size_t length) {
    double mass = 0;
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++)
        if (length && suggestion_length(o->text) == length && !memcmp(o->text, text, length))
            mass += o->probability / truth->total;
    return mass;
}

static void check_ranking(const outcomes *truth, const mw_result *result) {
    double least = 1;
    for (size_t i = 0; i < result->suggestion_count; i++) {
        mw_suggestion s = result->suggestions[i];
        double mass = suggestion_mass(truth, s.text, s.length);
        assert_true(s.probability <= mass + ROUNDING && mass <= s.upper + ROUNDING);
        assert_true(!result->proven || mass <= least + ROUNDING);
        least = mass;
    }
    for (size_t i = 0; result->proven && i < truth->all.count; i += 1 + truth->all.count / 100) {
        const char *text = truth->all.at[i].text;
        size_t length = suggestion_length(text);
        bool listed = false;
        for (size_t k = 0; k < result->suggestion_count; k++)
            listed |= result->suggestions[k].length == length &&
                      !memcmp(result->suggestions[k].text, text, length);
        assert_true(listed || suggestion_mass(truth, text, length) <= least + ROUNDING);
    }
}

static void check_suggest(trial *x) {
    mw_job *job = ask(&x->t, MW_SUGGEST, x->prompt, WHOLE_TAIL "count=4");
    const mw_result *result = mw_job_result(job);
    assert_true(result->proven && result->suggestion_count == 4);
    for (size_t i = 0; i < result->suggestion_count; i++)
        assert_near(result->suggestions[i].probability, result->suggestions[i].upper, ROUNDING);
    check_ranking(&x->truth, result);
    mw_job_free(job);
    job = ask(&x->t, MW_SUGGEST, x->prompt, "tail_bytes=inf budget=4 count=3");
    check_ranking(&x->truth, mw_job_result(job));
    mw_job_free(job);
}

TEST(suggest_equals_enumeration) {
    for_random_tables(100, check_suggest);
}

static void check_explain(trial *x) {
    mw_job *job = ask(&x->t, MW_EXPLAIN, x->prompt, WHOLE_TAIL);
    const mw_result *result = mw_job_result(job);
    assert_near(result->branches[0].share, 1, ROUNDING);
    for (const mw_branch *b = result->branches + 1; b < result->branches + result->branch_count;
         b++) {
        assert_true(result->branches[b->parent].opened &&
                    b->share <= result->branches[b->parent].share + ROUNDING);
        if (b->cover)
            assert_near(b->share, exp(b->logprob) / x->truth.total, ROUNDING);
    }
    mw_job_free(job);
}

TEST(explain_shares_out_q) {
    for_random_tables(50, check_explain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(next_byte_equals_enumeration),
        cmocka_unit_test(next_token_equals_enumeration_along_a_path),
        cmocka_unit_test(unexplored_bounds_the_error),
        cmocka_unit_test(score_equals_enumeration),
        cmocka_unit_test(scores_add_up_at_any_cut_for_every_bos),
        cmocka_unit_test(suggest_equals_enumeration),
        cmocka_unit_test(explain_shares_out_q),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
