/* The rivals that `eval` compares, on the toy model of docs/algorithm.md. */
#include "check.h"

#include "methods.h"

TEST(each_method_gives_the_toy_models_known_answer) {
    static const double chance_of_t[] = {
        [AS_IT_STANDS] = 0, [HEALING] = 0, [MASKING] = 1.0 / 6, [EXACT] = 10.0 / 11};
    static const rule rules[] = {
        {"", "c=0.5|cat=0.1|cow=0.4"}, {"c", "ar=0.02|up=0.98"}, {"c|a", "r"}, {0}};
    table t = {.tokens = "c|a|r|cat|cow|ar|up", .rules = rules};
    open_table(&t);
    mw_settings *settings = settings_from("tolerance=0");
    for (int method = 0; method < METHOD_COUNT; method++) {
        method_outcome found;
        assert_int_equal(method_try(t.session, settings, method, (mw_text){"ca", 2},
                                    (mw_text){"t", 1}, &found, NULL),
                         MW_OK);
        assert_near(found.bytes['t'], chance_of_t[method], ROUNDING);
        assert_near(found.bytes['r'], 1 - chance_of_t[method], ROUNDING);
        assert_int_equal(found.word_right, method == EXACT);
    }
    mw_settings_free(settings);
    table_close(&t);
}

TEST(healing_is_exact_where_one_token_holds_the_cursor) {
    static const rule rules[] = {{"", "x"}, {"x", "ab=0.3|ac=0.1|x=0.6"}, {0}};
    table t = {.tokens = "x|a|ab|ac", .rules = rules};
    open_table(&t);
    mw_settings *settings = settings_from("tolerance=0");
    method_outcome found;
    assert_int_equal(method_try(t.session, settings, HEALING, (mw_text){"xa", 2}, (mw_text){"b", 1},
                                &found, NULL),
                     MW_OK);
    assert_near(found.bytes['b'], 0.75, ROUNDING);
    assert_true(found.word_right);
    mw_settings_free(settings);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_gives_the_toy_models_known_answer),
        cmocka_unit_test(healing_is_exact_where_one_token_holds_the_cursor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
