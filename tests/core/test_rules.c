/* Rules on the text, on random tables, against enumeration of their definitions. */
#include "tally.h"

#include <strings.h>

#include "pattern.h"

static const mw_token BOS = TABLE_BOS;

static void open_random(table *t, uint64_t seed, size_t ends_at) {
    *t = (table){.ends_at = ends_at, .adds_bos = true};
    table_randomize(t, seed);
    open_table(t);
}

/* ---- Lists ---- */

static bool is_letter_at(const char *text) {
    return *text == 'a' || *text == 'b' || !strncmp(text, "\xC3\xA9", 2);
}

static bool matches(const char *text, const char *choice) {
    size_t length = strlen(choice);
    return !strncmp(text, choice, length) &&
           (choice[length - 1] == ' ' || !is_letter_at(text + length));
}

static const char *const CHOICES[] = {"a", "ab", "a b", "b ", "\xC3\xA9", " aa"};
#define CHOICE_SETTINGS "choices=a choices=ab choices=a~b choices=b~ choices=\xC3\xA9 choices=~aa "

/* Returns their sum. */
static double weigh_choices(const table *t, const char *prompt, double *weights) {
    outcomes truth = enumerate(t, &BOS, 1, prompt);
    double total = 0;
    memset(weights, 0, MW_COUNT(CHOICES) * sizeof *weights);
    for (const outcome *o = truth.all.at; o < truth.all.at + truth.all.count; o++) {
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < MW_COUNT(CHOICES); i++)
            if (matches(o->text, CHOICES[i]) &&
                (best == SIZE_MAX || strlen(CHOICES[i]) > strlen(CHOICES[best])))
                best = i;
        if (best != SIZE_MAX) {
            weights[best] += o->probability / truth.total;
            total += o->probability / truth.total;
        }
    }
    free(truth.all.at);
    return total;
}

static size_t choice_named(const char *text, size_t length) {
    size_t i = 0;
    while (i < MW_COUNT(CHOICES) &&
           !mw_same_text((mw_text){text, length}, (mw_text){CHOICES[i], strlen(CHOICES[i])}))
        i++;
    assert_true(i < MW_COUNT(CHOICES));
    return i;
}

static void check_best_two(table *t, const char *prompt, const double *weights, double total) {
    mw_job *job = ask(t, MW_CHOOSE, prompt, WHOLE_TAIL CHOICE_SETTINGS "count=2");
    const mw_result *result = mw_job_result(job);
    assert_true(result->proven && result->suggestion_count == 2);
    for (size_t rank = 0; rank < 2; rank++) {
        mw_suggestion own = result->suggestions[rank];
        double weight = weights[choice_named(own.text, own.length)];
        size_t heavier = 0;
        for (size_t i = 0; i < MW_COUNT(CHOICES); i++)
            heavier += weights[i] > weight;
        assert_int_equal(heavier, rank);
        assert_true(own.probability <= weight / total + ROUNDING);
        assert_true(weight / total <= own.upper + ROUNDING);
    }
    mw_job_free(job);
}

TEST(choose_sums_every_spelling) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        table t;
        const char *prompt = (const char *[]){"", "a", "b ", "aa"}[seed % 4];
        double weights[MW_COUNT(CHOICES)];
        open_random(&t, seed, strlen(prompt) + 4);
        double total = weigh_choices(&t, prompt, weights);
        mw_job *job = ask(&t, MW_CHOOSE, prompt, WHOLE_TAIL CHOICE_SETTINGS);
        const mw_result *result = mw_job_result(job);
        for (size_t i = 0; i < MW_COUNT(CHOICES); i++) {
            assert_near(result->suggestions[i].probability, weights[i] / total, ROUNDING);
            assert_near(exp(result->logprobs[i]), weights[i], ROUNDING);
        }
        mw_job_free(job);
        check_best_two(&t, prompt, weights, total);
        table_close(&t);
    }
}

TEST(settings_act_on_choices_as_on_a_row) {
    static const char *const recipes[] = {"temperature=1",         "temperature=0.6",
                                          "temperature=2",         "",
                                          "temperature=1 top_k=3", "temperature=0.8 top_p=0.8"};
    for (size_t seed = 0; seed < MW_COUNT(recipes); seed++) {
        table t;
        double weights[MW_COUNT(CHOICES)], counts[MW_COUNT(CHOICES)] = {0};
        char text[256];
        open_random(&t, seed, 5);
        weigh_choices(&t, "a", weights);
        snprintf(text, sizeof text, WHOLE_TAIL CHOICE_SETTINGS "seed=1 %s", recipes[seed]);
        mw_settings *settings = settings_from(text);
        for (size_t i = 0; i < MW_COUNT(CHOICES); i++)
            weights[i] = log(weights[i]);
        filter_by_sorting(settings, weights, MW_COUNT(CHOICES));
        mw_request request = mw_request_for(MW_COMPLETE, "a");
        for (request.settings = settings; request.sample < DRAWS / 3; request.sample++) {
            mw_job *job = run_request(&t, &request);
            const mw_result *result = mw_job_result(job);
            assert_true(result->finish == MW_FINISH_RULE && result->ruling == MW_RULE_EXACT);
            counts[choice_named(result->text, result->text_length)]++;
            mw_job_free(job);
        }
        assert_true(passes_chi_square(weights, counts, MW_COUNT(CHOICES)));
        mw_settings_free(settings);
        table_close(&t);
    }
}

/* ---- Whole texts ---- */

/* The token that finishes a text under a+b is the last, and any after it only end the text. */
static tally *valid_texts(const table *t, const char *prompt) {
    outcomes truth = enumerate(t, &BOS, 1, prompt);
    tally *all = calloc(1, sizeof *all);
    for (const outcome *o = truth.all.at; o < truth.all.at + truth.all.count; o++) {
        char text[64] = "";
        for (size_t i = 1, length = 0; i + 1 < o->length; i++) {
            mw_piece piece = t->pieces[o->path[i]];
            memcpy(text + length, piece.bytes, piece.length);
            length += piece.length;
            if (length > strlen(prompt) && as_then_b(text + strlen(prompt), true))
                all->weights[bin_of(all, text + strlen(prompt))] += o->probability;
        }
    }
    free(truth.all.at);
    return all;
}

static bool ruled_draws_fit(uint64_t seed, const char *prompt, const char *text) {
    table t = {.tokens = "a|b|aa|ab| |ba|aab", .seed = seed, .ends_at = 6, .adds_bos = true};
    pattern p = {as_then_b};
    mw_recognizer recognizer = pattern_recognizer(&p);
    mw_settings *settings = settings_from(text);
    open_table(&t);
    assert_int_equal(mw_settings_set_recognizer(settings, &recognizer, NULL), MW_OK);
    bool fits = draws_fit(&t, prompt, settings, valid_texts(&t, prompt));
    table_close(&t);
    return fits;
}

TEST(exact_rules_draws_given_validity) {
    for (uint64_t seed = 0; seed < 2; seed++)
        assert_true(ruled_draws_fit(seed, seed % 2 ? "a" : "",
                                    WHOLE_TAIL "temperature=1 seed=1 exact_rules=1"));
}

/* The model seldom writes `b` after `aa`, and masking learns of that too late. */
TEST(masking_is_valid_but_not_exact_and_takes_over_when_attempts_run_out) {
    static const rule rules[] = {{"", "a"}, {"a", "a=0.5|b=0.5"}, {"a|a", "b=0.01| =0.99"}, {0}};
    static const char *const recipes[] = {"exact_rules=1", "", "exact_rules=1 budget=1"};
    const double expected[] = {0.005 / 0.505, 0.5, 0.005 + 0.495 * 0.5};
    table t = {.tokens = "a|b| ", .rules = rules};
    pattern p = {as_then_b};
    mw_recognizer recognizer = pattern_recognizer(&p);
    open_table(&t);
    for (size_t i = 0; i < MW_COUNT(recipes); i++) {
        mw_settings *settings = settings_from(recipes[i]);
        mw_settings_set(settings, "temperature", 1, NULL);
        mw_settings_set_seed(settings, 1);
        mw_settings_set_recognizer(settings, &recognizer, NULL);
        double counts[2] = {0}, shares[] = {1 - expected[i], expected[i]}, gave_up = 0;
        mw_request request = mw_request_for(MW_COMPLETE, "");
        for (request.settings = settings; request.sample < DRAWS / 2; request.sample++) {
            mw_job *job = run_request(&t, &request);
            const mw_result *result = mw_job_result(job);
            bool masked = i == 1 || result->notes & MW_NOTE_GAVE_UP;
            assert_true(as_then_b(result->text, true));
            assert_int_equal(result->ruling, masked ? MW_RULE_MASKED : MW_RULE_EXACT);
            counts[result->text_length - 2]++;
            gave_up += (result->notes & MW_NOTE_GAVE_UP) != 0;
            mw_job_free(job);
        }
        double exact[] = {1 - expected[0], expected[0]};
        assert_true(passes_chi_square(shares, counts, 2));
        assert_true(passes_chi_square(exact, counts, 2) == (i == 0));
        assert_true((gave_up > 0) == (i == 2));
        mw_settings_free(settings);
    }
    table_close(&t);
}

/* ---- Phrases and bans ---- */

typedef struct {
    const char *phrase, *prompt;
    double bias;
    bool words;
} phrase_case;

static bool is_word_byte(char byte) {
    return byte == 'a' || byte == 'b' || byte == 'A';
}

/* Whether the phrase lies at `at`: wholly, or as far as the text goes if it is not `ended`. */
static bool lies_at(phrase_case how, const char *text, size_t at, bool ended, bool wholly) {
    size_t length = strlen(how.phrase), left = strlen(text + at);
    if (how.words && at && is_word_byte(text[at - 1]))
        return false;
    size_t shared = MW_MIN(length, left);
    if (how.words ? strncasecmp(text + at, how.phrase, shared) != 0
                  : strncmp(text + at, how.phrase, shared) != 0)
        return false;
    bool whole =
        how.words ? left >= length + !ended && !is_word_byte(text[at + length]) : left >= length;
    return wholly ? whole : left > 0 && !ended && left < length + how.words;
}

/* The first checkpoint's text, and its factor. The phrases here cannot overlap themselves. */
static double first_stretch(const table *t, const outcome *o, phrase_case how, char *new_text) {
    char text[64] = "";
    size_t cursor = strlen(how.prompt), done = SIZE_MAX, length = 0;
    double factor = 1;
    for (size_t i = 1; i < o->length; i++) {
        mw_piece piece = t->pieces[o->path[i]];
        bool ended = piece.kind != MW_TOKEN_TEXT, pending = false;
        memcpy(text + length, piece.bytes, ended ? 0 : piece.length);
        length += ended ? 0 : piece.length;
        factor = 1;
        for (size_t at = 0; at < length && (how.bias < 0 || at < done); at++) {
            bool is_new = at + strlen(how.phrase) > cursor;
            bool counts = is_new && lies_at(how, text, at, ended, true);
            factor *= counts ? exp(how.bias) : 1;
            done = counts ? MW_MIN(done, at + strlen(how.phrase)) : done;
            pending |= is_new && lies_at(how, text, at, ended, false);
        }
        if (ended || (length > cursor && !pending))
            break;
    }
    snprintf(new_text, 32, "%s", text + cursor);
    return factor;
}

static bool wants_no_more(void *user, const mw_chunk *chunk) {
    (void)user;
    return !chunk->length;
}

/* What follows a checkpoint is drawn afresh, so the first byte's odds are those of the stretch. */
static bool phrase_draws_fit(uint64_t seed, phrase_case how) {
    table t = {.tokens = "a|b| |ab| a|b |A| ab ", .seed = seed, .adds_bos = true};
    double weights[256] = {0}, counts[256] = {0}, total = 0;
    char text[256];
    t.ends_at = strlen(how.prompt) + 4;
    open_table(&t);
    outcomes truth = enumerate(&t, &BOS, 1, how.prompt);
    for (const outcome *o = truth.all.at; o < truth.all.at + truth.all.count; o++) {
        double weight = o->probability * first_stretch(&t, o, how, text);
        weights[(unsigned char)*text] += weight;
        total += weight;
    }
    for (size_t byte = 0; byte < MW_COUNT(weights); byte++)
        weights[byte] /= total;
    snprintf(text, sizeof text, WHOLE_TAIL "temperature=1 seed=1 match=%d", how.words);
    mw_settings *settings = settings_from(text);
    if (how.bias == -INFINITY)
        mw_settings_add_ban(settings, how.phrase, strlen(how.phrase), NULL);
    else
        mw_settings_add_phrase_bias(settings, how.phrase, strlen(how.phrase), how.bias, NULL);
    mw_request request = mw_request_for(MW_COMPLETE, how.prompt);
    request.on_text = wants_no_more;
    for (request.settings = settings; request.sample < DRAWS; request.sample++) {
        mw_job *job = run_request(&t, &request);
        counts[(unsigned char)*mw_job_result(job)->text]++;
        mw_job_free(job);
    }
    free(truth.all.at);
    mw_settings_free(settings);
    table_close(&t);
    return passes_chi_square(weights, counts, MW_COUNT(weights));
}

TEST(phrases_and_bans_weigh_whole_stretches) {
    static const phrase_case cases[] = {
        {"ab", "", 2, false},         {"ab", "", -2, false},         {"ab", "", -INFINITY, false},
        {"ab", "", 2, true},          {"ab", "", -2, true},          {"ab", "", -INFINITY, true},
        {"a b", "", 3, true},         {"a b", "", -3, false},        {"ab", "a", 2, false},
        {"ab", "a", -INFINITY, true}, {"a b", "a", -INFINITY, true}, {"ab", "a", 2, true}};
    for (size_t i = 0; i < MW_COUNT(cases); i++)
        if (!phrase_draws_fit(i, cases[i]))
            fail_msg("case %zu", i);
}

TEST(a_limit_a_stop_and_an_end_token_all_end_a_word) {
    static const rule rules[] = {{"", "cat=0.9|dog=0.1"}, {"cat", "s=0.9|</s>=0.1"}, {0}};
    static const char *const cases[][2] = {
        {"", "cats"}, {"max_tokens=1", "dog"}, {"stop=s", "dog"}, {"ban=cats", "dog"}};
    table t = {.tokens = "cat|dog|s", .rules = rules};
    open_table(&t);
    for (size_t i = 0; i < MW_COUNT(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "ban=CAT match=1 %s", cases[i][0]);
        mw_job *job = ask(&t, MW_COMPLETE, "", text);
        assert_string_equal(mw_job_result(job)->text, cases[i][1]);
        mw_job_free(job);
    }
    table_close(&t);
}

TEST(suggest_leaves_out_what_is_banned) {
    static const rule rules[] = {{"", "cat=0.5|cats=0.3|dog=0.2"}, {0}};
    static const char *const cases[][2] = {{"ban=cat", "dog"}, {"ban=Cat match=1", "cats"}};
    table t = {.tokens = "cat|cats|dog", .rules = rules};
    open_table(&t);
    for (size_t i = 0; i < MW_COUNT(cases); i++) {
        mw_job *job = ask(&t, MW_SUGGEST, "", cases[i][0]);
        assert_string_equal(mw_job_result(job)->suggestions->text, cases[i][1]);
        assert_true(mw_job_result(job)->proven);
        mw_job_free(job);
    }
    table_close(&t);
}

/* ---- Rules that cannot fire ---- */

static void assert_same_steps(const mw_result *a, const mw_result *b) {
    assert_int_equal(a->step_count, b->step_count);
    for (size_t i = 0; i < a->step_count; i++)
        assert_int_equal(a->steps[i].choice.token, b->steps[i].choice.token);
}

TEST(a_rule_that_cannot_fire_changes_no_answer) {
    static const char *const recipes[] = {"", "temperature=1", "temperature=0.7 top_p=0.8",
                                          "temperature=1.5 top_k=4", "temperature=1 typical_p=0.7"};
    static const char *const rules[] = {"ban=aaz",       "ban=az match=1",      "phrase=abz:1",
                                        "phrase=a~z:-5", "phrase=bz:2 match=0", ""};
    pattern p = {anything};
    mw_recognizer recognizer = pattern_recognizer(&p);
    for (uint64_t seed = 0; seed < 120; seed++) {
        table t;
        char prompt[8], text[256];
        const char *own = rules[seed / 5 % MW_COUNT(rules)];
        open_random(&t, seed, 0);
        table_random_text(seed, seed % 7, prompt);
        int length = snprintf(text, sizeof text, "budget=0 max_tokens=6 seed=%d %s ", (int)seed,
                              recipes[seed % 5]);
        mw_job *plain = ask(&t, MW_COMPLETE, prompt, text);
        snprintf(text + length, sizeof text - (size_t)length, "%s", own);
        mw_request request = mw_request_for(MW_COMPLETE, prompt);
        mw_settings *settings = settings_from(text);
        if (!*own)
            mw_settings_set_recognizer(settings, &recognizer, NULL);
        request.settings = settings;
        mw_job *ruled = run_request(&t, &request);
        assert_same_steps(mw_job_result(plain), mw_job_result(ruled));
        mw_job_free(plain);
        mw_job_free(ruled);
        mw_settings_free(settings);
        table_close(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(choose_sums_every_spelling),
        cmocka_unit_test(settings_act_on_choices_as_on_a_row),
        cmocka_unit_test(exact_rules_draws_given_validity),
        cmocka_unit_test(masking_is_valid_but_not_exact_and_takes_over_when_attempts_run_out),
        cmocka_unit_test(phrases_and_bans_weigh_whole_stretches),
        cmocka_unit_test(a_limit_a_stop_and_an_end_token_all_end_a_word),
        cmocka_unit_test(suggest_leaves_out_what_is_banned),
        cmocka_unit_test(a_rule_that_cannot_fire_changes_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
