/* One row to one token. */
#include "check.h"

#include <stdio.h>

#include "sample/random.h"

static void fill_row(uint64_t seed, double spread, float *row, size_t size) {
    mw_random random = {seed, 0};
    for (size_t i = 0; i < size; i++)
        row[i] = (float)(spread * sqrt(-2 * log(mw_uniform(&random))) *
                         cos(2 * M_PI * mw_uniform(&random)));
}

/* The probabilities with which a row would be drawn; free them. */
static double *filtered(const mw_settings *settings, mw_draw draw, size_t size) {
    mw_sampler *sampler;
    double *p = malloc(size * sizeof *p);
    draw.size = sizeof draw;
    assert_int_equal(mw_sampler_new(size, &sampler, NULL), MW_OK);
    assert_int_equal(mw_sampler_filter(sampler, settings, &draw, p, NULL), MW_OK);
    for (size_t i = 0; i < size; i++)
        p[i] = exp(p[i]);
    mw_sampler_free(sampler);
    return p;
}

static void check_row(const char *text, const float *row, size_t size, size_t draws) {
    mw_settings *settings = settings_from(text);
    mw_draw draw = {sizeof draw, .row = {row, MW_F32, 1}};
    double *p = filtered(settings, draw, size), *expected = malloc(size * sizeof *p),
           *counts = calloc(size, sizeof *p);
    for (size_t i = 0; i < size; i++)
        expected[i] = row[i];
    filter_by_sorting(settings, expected, size);
    for (size_t i = 0; i < size; i++)
        if (fabs(p[i] - expected[i]) > ROUNDING * expected[i] + 1e-300)
            fail_msg("%s: token %zu of %zu has %g, not %g", text, i, size, p[i], expected[i]);
    mw_sampler *sampler;
    mw_sampler_new(size, &sampler, NULL);
    mw_settings_set_seed(settings, size);
    for (mw_token token; draw.counter < draws; draw.counter++) {
        assert_int_equal(mw_sampler_draw(sampler, settings, &draw, &token, NULL), MW_OK);
        counts[token]++;
    }
    if (!passes_chi_square(expected, counts, size))
        fail_msg("%s: draws from %zu logits", text, size);
    mw_sampler_free(sampler);
    mw_settings_free(settings);
    free(p), free(expected), free(counts);
}

TEST(every_cut_off_equals_sorting_and_draws_in_proportion) {
    static const char *const recipes[] = {
        "",
        "temperature=0",
        "temperature=0.3",
        "temperature=2.5",
        "top_k=7",
        "top_k=100000",
        "top_p=0.9",
        "top_p=0.3",
        "top_p=0",
        "min_p=0.05",
        "top_p=0.8 min_p=0.2",
        "typical_p=0.7",
        "epsilon_cutoff=0.003",
        "eta_cutoff=0.01",
        "float64=1",
        "temperature=0.8 top_k=40 top_p=0.95 min_p=0.05 temperature_last=1",
        "temperature=0.5 min_p=0.1 temperature_last=1",
        "temperature=1.5 top_p=0.6 typical_p=0.9 temperature_last=1",
        "temperature=0.7 top_k=50 top_p=0.9 typical_p=0.9 eta_cutoff=0.02"};
    static const size_t sizes[] = {5, 64, 333, 4500};
    float row[4500];
    for (size_t i = 0; i < MW_COUNT(recipes); i++)
        for (size_t k = 0; k < MW_COUNT(sizes); k++) {
            char text[128];
            snprintf(text, sizeof text, "temperature=1 %s", recipes[i]);
            fill_row(i * 8 + k, (i + k) % 2 ? 1 : 3, row, sizes[k]);
            check_row(text, row, sizes[k], sizes[k] > 1000 ? 1500 : 8000);
        }
}

TEST(top_p_on_a_huge_row_keeps_what_a_sort_keeps) {
    enum {
        SIZE = 262144
    };
    float *row = malloc(SIZE * sizeof *row);
    for (int peaked = 0; peaked < 2; peaked++) {
        fill_row(1, peaked ? 5 : 0.1, row, SIZE);
        check_row("temperature=1 top_p=0.95", row, SIZE, 300);
    }
    free(row);
}

static void assert_keeps(const char *text, const float *row, size_t size, const char *kept) {
    mw_settings *settings = settings_from(text);
    double *p = filtered(settings, (mw_draw){.row = {row, MW_F32, 1}}, size);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(p[i] > 0, kept[i] == '1');
    free(p);
    mw_settings_free(settings);
}

TEST(edges_follow_the_written_rules) {
    const float odds[] = {logf(0.5F), logf(0.3F), logf(0.2F)};
    assert_keeps("temperature=1e-4", (float[]){30, 29, -5}, 3, "100");
    assert_keeps("temperature=1e-40", (float[]){30, 29, -5}, 3, "100");
    assert_keeps("temperature=1", (float[]){1, NAN}, 2, "10");
    assert_keeps("temperature=1", (float[]){0, INFINITY, INFINITY}, 3, "011");
    assert_keeps("temperature=1 top_k=1", (float[]){4, 7, 7, 7}, 4, "0100");
    assert_keeps("temperature=1 top_k=2", (float[]){4, 7, 7, 7}, 4, "0110");
    assert_keeps("temperature=1 top_p=0.6", odds, 3, "110");
    assert_keeps("temperature=0.5 top_p=0.6", odds, 3, "100");
    assert_keeps("temperature=0.5 top_p=0.6 temperature_last=1", odds, 3, "110");
}

static mw_token draw_one(const mw_settings *settings, mw_row row, size_t size, mw_error *error) {
    mw_sampler *sampler;
    mw_token token;
    mw_sampler_new(size, &sampler, NULL);
    mw_sampler_draw(sampler, settings, &(mw_draw){sizeof(mw_draw), .row = row}, &token, error);
    mw_sampler_free(sampler);
    return token;
}

TEST(bias_comes_before_cut_offs_and_is_checked) {
    mw_row row = {(float[]){3, 2, 1}, MW_F32, 1};
    mw_settings *settings = settings_from("temperature=1 top_k=1");
    mw_error error;
    mw_settings_add_bias(settings, &(mw_token){0}, 1, -100, NULL);
    assert_int_equal(draw_one(settings, row, 3, NULL), 1);
    mw_settings_add_bias(settings, &(mw_token){2}, 1, 5, NULL);
    assert_int_equal(draw_one(settings, row, 3, NULL), 2);
    mw_settings_add_bias(settings, &(mw_token){3}, 1, 1, NULL);
    assert_int_equal(draw_one(settings, row, 3, &error), MW_NO_TOKEN);
    assert_names(error, "id 3");
    assert_int_equal(mw_settings_set(settings, "top_p", 1.5, &error), MW_ERROR_ARGUMENT);
    assert_string_equal(error.message, "top_p must be between 0 and 1, got 1.5");
    mw_settings_free(settings);
}

TEST(a_row_without_a_usable_logit_fails) {
    mw_settings *settings = settings_from("");
    mw_error error;
    assert_int_equal(draw_one(settings, (mw_row){(float[]){NAN, NAN}, MW_F32, 1}, 2, &error),
                     MW_NO_TOKEN);
    assert_names(error, "NaN");
    assert_int_equal(
        draw_one(settings, (mw_row){(double[]){-INFINITY, -INFINITY}, MW_F64, 1}, 2, &error),
        MW_NO_TOKEN);
    assert_names(error, "-inf");
    mw_settings_free(settings);
}

TEST(a_penalty_lowers_a_negative_logit_within_its_window) {
    mw_draw draw = {.row = {(float[]){-2, -2, -2}, MW_F32, 1},
                    .history = (mw_token[]){1, 0, 0},
                    .history_length = 3};
    mw_settings *settings = settings_from("temperature=1 repetition_penalty=2 presence_penalty=0.5 "
                                          "frequency_penalty=0.25 penalty_window=2");
    double *p = filtered(settings, draw, 3);
    assert_near(log(p[0] / p[2]), -2 - 0.5 - 2 * 0.25, ROUNDING);
    assert_near(p[1], p[2], 0);
    free(p);
    mw_settings_free(settings);
}

TEST(all_types_and_strides_read_alike) {
    const mw_row rows[] = {{(float[]){1, 9, -2, 9, 0.5F}, MW_F32, 2},
                           {&(double[]){0.5, -2, 1}[2], MW_F64, -1},
                           {(uint16_t[]){0x3C00, 0xC000, 0x3800}, MW_F16, 0},
                           {(uint16_t[]){0x3F80, 0, 0xC000, 0, 0x3F00}, MW_BF16, 2}};
    mw_settings *settings = settings_from("temperature=1");
    for (size_t i = 0; i < MW_COUNT(rows); i++) {
        double *p = filtered(settings, (mw_draw){.row = rows[i]}, 3);
        assert_near(log(p[0] / p[1]), 3, ROUNDING);
        assert_near(log(p[0] / p[2]), 0.5, ROUNDING);
        free(p);
    }
    mw_settings_free(settings);
}

/* Noise in float32 takes 2^24 values, so its gaps are never this fine. */
TEST(uniform_numbers_resolve_the_tail) {
    double finest = 1;
    for (mw_random random = {1, 0}; random.counter < 100000;) {
        double scaled = mw_uniform(&random) * 0x1p24;
        finest = fmin(finest, scaled - floor(scaled));
    }
    assert_true(finest > 0 && finest < 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_off_equals_sorting_and_draws_in_proportion),
        cmocka_unit_test(top_p_on_a_huge_row_keeps_what_a_sort_keeps),
        cmocka_unit_test(edges_follow_the_written_rules),
        cmocka_unit_test(bias_comes_before_cut_offs_and_is_checked),
        cmocka_unit_test(a_row_without_a_usable_logit_fails),
        cmocka_unit_test(a_penalty_lowers_a_negative_logit_within_its_window),
        cmocka_unit_test(all_types_and_strides_read_alike),
        cmocka_unit_test(uniform_numbers_resolve_the_tail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
