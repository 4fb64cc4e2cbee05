/* Prompts whose ends break other samplers. */
#include "check.h"

static double next_byte(table *t, const char *prompt, const char *settings, unsigned char byte) {
    mw_job *job = ask(t, MW_NEXT_BYTE, prompt, settings);
    double p = mw_job_result(job)->probabilities[byte];
    mw_job_free(job);
    return p;
}

static void assert_completes(table *t, const char *prompt, const char *expected) {
    mw_job *job = ask(t, MW_COMPLETE, prompt, "");
    assert_string_equal(mw_job_result(job)->text, expected);
    mw_job_free(job);
}

TEST(every_spelling_counts_by_its_weight) {
    const rule rules[] = {{"", "c=0.5|cat=0.1|cow=0.4"}, {"c", "ar=0.02|up=0.98"}, {0}};
    table t = {.tokens = "c|a|cat|cow|ar|up", .rules = rules};
    open_table(&t);
    assert_near(next_byte(&t, "ca", "tolerance=0", 't'), 10.0 / 11, ROUNDING);
    table_close(&t);
}

TEST(a_word_may_be_split_before_the_cursor) {
    const rule rules[] = {{"", "ap=0.25|apple=0.75"}, {"ap", "praisal"}, {"apple", "sauce"}, {0}};
    table t = {.tokens = "a|p|ap|app|apple|praisal|sauce", .rules = rules};
    open_table(&t);
    double counts[2] = {0};
    for (mw_request request = mw_request_for(MW_COMPLETE, "app"); request.sample < 1000;
         request.sample++) {
        mw_job *job = run_with(&t, request, "temperature=1 seed=1");
        bool sauce = mw_job_result(job)->text[0] == 'l';
        assert_string_equal(mw_job_result(job)->text, sauce ? "lesauce" : "raisal");
        counts[sauce]++;
        mw_job_free(job);
    }
    assert_true(passes_chi_square((double[]){0.25, 0.75}, counts, 2));
    table_close(&t);
}

TEST(a_trailing_space_is_the_start_of_the_next_word) {
    const rule rules[] = {{"of", " tea=0.3| coffee=0.15| =0.05|.=0.5"}, {"of| ", "2"}, {0}};
    table t = {.tokens = "of| | tea| coffee|.|2", .rules = rules};
    open_table(&t);
    assert_near(next_byte(&t, "of ", "", 't'), 0.6, ROUNDING);
    assert_near(next_byte(&t, "of ", "", '2'), 0.1, ROUNDING);
    assert_near(next_byte(&t, "of ", "conditioning=0", '2'), 1, ROUNDING);
    table_close(&t);
}

TEST(typed_indentation_is_kept_and_completed) {
    const rule rules[] = {{"xs:", "\n   =0.9|\n=0.1"},
                          {"xs:|\n   ", " print"},
                          {"xs:|\n", "\t"},
                          {"xs:|\n|\t", "pass"},
                          {0}};
    table t = {.tokens = "xs:|\n|\n |\n   | |\t| print|pass", .rules = rules};
    open_table(&t);
    for (size_t spaces = 0; spaces <= 4; spaces++) {
        char prompt[16] = "xs:\n    ";
        prompt[4 + spaces] = '\0';
        assert_completes(&t, prompt, &"    print"[spaces]);
    }
    assert_completes(&t, "xs:\n\t", "pass");
    table_close(&t);
}

TEST(numbers_grow_and_characters_are_finished) {
    const rule rules[] = {
        {"", "x"}, {"x", "2024=0.5|\xE4\xBD\xA0=0.3|\xE4=0.2"}, {"x|\xE4", "\xB8\xAD"}, {0}};
    table t = {.tokens = "x|2|0|20|2024|\xE4|\xBD|\xA0|\xB8\xAD|\xE4\xBD\xA0", .rules = rules};
    open_table(&t);
    assert_completes(&t, "x20", "24");
    assert_completes(&t, "x\xE4", "\xBD\xA0");
    assert_completes(&t, "x\xE4\xBD", "\xA0");
    assert_near(next_byte(&t, "x\xE4", "", 0xB8), 0.4, ROUNDING);
    table_close(&t);
}

TEST(without_bos_only_a_prompt_with_no_trunk_fails) {
    const rule rules[] = {{"hi", "there"}, {0}};
    table t = {.tokens = "hi|t|h|there", .rules = rules, .no_bos = true};
    open_table(&t);
    mw_job *job;
    mw_error error;
    for (const char *const *prompt = (const char *const[]){"", "h", NULL}; *prompt; prompt++) {
        mw_request request = mw_request_for(MW_COMPLETE, *prompt);
        assert_int_equal(mw_run(t.session, &request, &job, &error), MW_ERROR_ARGUMENT);
        assert_names(error, "BOS");
    }
    assert_completes(&t, "hith", "ere");
    table_close(&t);
}

TEST(an_empty_trunk_starts_from_bos) {
    const rule rules[] = {{"", "Hello"}, {0}};
    table t = {.tokens = "H|Hello", .rules = rules};
    open_table(&t);
    assert_completes(&t, "", "Hello");
    assert_completes(&t, NULL, "Hello");
    assert_completes(&t, "H", "ello");
    table_close(&t);
}

TEST(nothing_backs_up_over_given_ids_or_control_tokens) {
    table t = {.tokens = "<pre>|<mid>|x|=|x=|==", .seed = 1};
    open_table(&t);
    mw_request request = mw_request_for(MW_COMPLETE, "=");
    request.ids = (mw_token[]){table_id(&t, "<pre>"), table_id(&t, "x")};
    request.id_count = 2;
    mw_job *jobs[] = {run_with(&t, request, "tail_bytes=inf"),
                      ask(&t, MW_COMPLETE, "x<mid>=", "tail_bytes=inf parse_special=1")};
    for (size_t i = 0; i < MW_COUNT(jobs); i++) {
        assert_int_equal(mw_job_result(jobs[i])->trunk_length, 2);
        assert_int_equal(mw_job_result(jobs[i])->tail_length, 1);
        mw_job_free(jobs[i]);
    }
    mw_job *job = run_with(&t, request, "conditioning=0");
    assert_int_equal(mw_job_result(job)->trunk_length, 3);
    mw_job_free(job);
    table_close(&t);
}

TEST(a_lossy_tokenizer_is_noticed) {
    const rule rules[] = {{"k| =", " 5"}, {"k| =| 5", ";"}, {0}};
    table t = {.tokens = "k| | =| 5|;", .rules = rules, .collapses_spaces = true};
    open_table(&t);
    mw_job *job = ask(&t, MW_COMPLETE, "k =  ", "");
    const mw_result *result = mw_job_result(job);
    assert_true(result->notes & MW_NOTE_NORMALIZED);
    assert_string_equal(result->text, "5;");
    assert_true(result->steps[0].length == 1 && result->steps[1].offset == 1);
    mw_job_free(job);
    table_close(&t);
}

TEST(a_byte_that_cannot_be_spelled_is_noted) {
    table t = {.tokens = "a|b|ab", .seed = 1};
    open_table(&t);
    mw_job *job = ask(&t, MW_COMPLETE, "a?b", "tail_bytes=inf");
    assert_true(mw_job_result(job)->notes & MW_NOTE_UNSPELLABLE);
    assert_int_equal(mw_job_result(job)->tail_length, 1);
    mw_job_free(job);
    table_close(&t);
}

TEST(twin_spellings_both_count) {
    table t = {.tokens = "A|A|B", .seed = 4};
    double row[TABLE_TOKENS];
    open_table(&t);
    table_logprobs(&t, &(mw_token){TABLE_BOS}, 1, row);
    assert_near(next_byte(&t, "", "", 'A'), exp(row[2]) + exp(row[3]), ROUNDING);
    table_close(&t);
}

TEST(there_is_exactly_one_bos_and_names_stay_text) {
    table t = {.tokens = "<|s|>|D|e", .seed = 1, .adds_bos = true};
    open_table(&t);
    for (int parsed = 0; parsed < 2; parsed++) {
        mw_job *job = ask(&t, MW_COMPLETE, "<s>De", parsed ? "parse_special=1" : "");
        const mw_result *result = mw_job_result(job);
        assert_int_equal(result->prompt_length, parsed ? 3 : 6);
        assert_true(result->prompt[0] == TABLE_BOS && result->prompt[1] != TABLE_BOS);
        mw_job_free(job);
    }
    table_close(&t);
}

TEST(a_space_that_the_tokenizer_adds_is_not_output) {
    const rule rules[] = {{"", " Good"}, {" Good", " morning"}, {" Good| morning", " all"}, {0}};
    table t = {.tokens = "a| |\n| Good| morning| all|G|o", .rules = rules, .adds_space = true};
    open_table(&t);
    assert_completes(&t, "Good", " morning all");
    assert_completes(&t, "Go", "od morning all");
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_counts_by_its_weight),
        cmocka_unit_test(a_word_may_be_split_before_the_cursor),
        cmocka_unit_test(a_trailing_space_is_the_start_of_the_next_word),
        cmocka_unit_test(typed_indentation_is_kept_and_completed),
        cmocka_unit_test(numbers_grow_and_characters_are_finished),
        cmocka_unit_test(without_bos_only_a_prompt_with_no_trunk_fails),
        cmocka_unit_test(an_empty_trunk_starts_from_bos),
        cmocka_unit_test(nothing_backs_up_over_given_ids_or_control_tokens),
        cmocka_unit_test(a_lossy_tokenizer_is_noticed),
        cmocka_unit_test(a_byte_that_cannot_be_spelled_is_noted),
        cmocka_unit_test(twin_spellings_both_count),
        cmocka_unit_test(there_is_exactly_one_bos_and_names_stay_text),
        cmocka_unit_test(a_space_that_the_tokenizer_adds_is_not_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
