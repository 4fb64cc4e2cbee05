/* What a completion writes, and when it ends. */
#include "check.h"

#include <stdio.h>

#include "text/utf8.h"

static bool collect(void *user, const mw_chunk *chunk) {
    assert_int_equal(mw_utf8_valid(chunk->text, chunk->length), chunk->length);
    return MW_APPEND((mw_bytes *)user, chunk->text, chunk->length);
}

/* The stream must add up to the text, so nothing is ever taken back. */
static mw_job *assert_writes(table *t, const char *prompt, const char *settings,
                             const char *expected, mw_finish finish) {
    mw_bytes streamed = {0};
    mw_request request = mw_request_for(MW_COMPLETE, prompt);
    request.on_text = collect;
    request.user = &streamed;
    mw_job *job = run_with(t, request, settings);
    assert_true(MW_PUSH(&streamed, '\0'));
    assert_string_equal(mw_job_result(job)->text, expected);
    assert_string_equal(streamed.at, expected);
    assert_int_equal(mw_job_result(job)->finish, finish);
    free(streamed.at);
    return job;
}

static void check_script(const char *tokens, const rule *rules, const char *prompt,
                         const char *settings, const char *expected, mw_finish finish) {
    table t = {.tokens = tokens, .rules = rules};
    open_table(&t);
    mw_job_free(assert_writes(&t, prompt, settings, expected, finish));
    table_close(&t);
}

TEST(chunks_are_whole_characters) {
    const rule rules[] = {{"", "\xF0\x9F"}, {"\xF0\x9F", "\x8C"}, {"\xF0\x9F|\x8C", "\xB5"}, {0}};
    check_script("\xF0\x9F|\x8C|\xB5", rules, "", "", "\xF0\x9F\x8C\xB5", MW_FINISH_END);
    check_script("\xF0\x9F|\x8C|\xB5", rules, "", "max_tokens=2", "", MW_FINISH_LENGTH);
}

TEST(steps_hold_new_bytes_and_raw_logprobs) {
    const rule rules[] = {{"Title:", "\n\n=0.2|\n=0.1|!=0.7"},
                          {"Title:|\n\n", "\xC3=0.6|!=0.4"},
                          {"Title:|\n\n|\xC3", "\xB1"},
                          {0}};
    table t = {.tokens = "Title:|\n|\n\n|\xC3|\xB1|!", .rules = rules};
    open_table(&t);
    mw_job *job = assert_writes(&t, "Title:\n", "logprobs=2 temperature=0.5 top_k=1", "\n\xC3\xB1",
                                MW_FINISH_END);
    const mw_step *steps = mw_job_result(job)->steps;
    assert_int_equal(mw_job_result(job)->step_count, 4);
    for (size_t i = 0; i < 3; i++)
        assert_true(steps[i].offset == i && steps[i].length == 1 && steps[i].choice.typed == !i);
    assert_near(steps[0].choice.logprob, log(2.0 / 3), ROUNDING);
    assert_near(steps[1].choice.logprob, log(0.6), ROUNDING);
    assert_near(steps[1].top[1].logprob, log(0.4), ROUNDING);
    assert_int_equal(steps[1].top[1].token, table_id(&t, "!"));
    mw_job_free(job);
    table_close(&t);
}

TEST(stops_are_found_in_new_bytes_wherever_tokens_end) {
    check_script("items =| | [", (rule[]){{"items =", " ["}, {0}}, "items = ", "stop=[", "",
                 MW_FINISH_STOP);
    check_script(
        "ok|=E|ND|=", (rule[]){{"", "ok"}, {"ok", "=E"}, {"ok|=E", "ND"}, {"ok|=E|ND", "="}, {0}},
        "", "stop==END=", "ok", MW_FINISH_STOP);
    check_script("),(", (rule[]){{"", "),("}, {0}}, "", "stop=,", ")", MW_FINISH_STOP);
    check_script("C|#", (rule[]){{"", "C"}, {"C", "#"}, {0}}, "", "stop=###", "C#", MW_FINISH_END);
    check_script("a|b|ab", (rule[]){{"", "ab"}, {0}}, "a", "stop=ab", "b", MW_FINISH_END);
}

TEST(control_tokens_are_never_printed) {
    check_script("ok|</file>|junk",
                 (rule[]){{"", "ok"}, {"ok", "</file>"}, {"ok|</file>", "junk"}, {0}}, "", "", "ok",
                 MW_FINISH_END);
    check_script("ok|<pad>|!", (rule[]){{"", "ok"}, {"ok", "<pad>"}, {"ok|<pad>", "!"}, {0}}, "",
                 "", "ok!", MW_FINISH_END);
}

TEST(a_ban_blocks_the_whole_string_and_spares_its_pieces) {
    const char *tokens = "sun|flower|flo|wer|sunflower| pot|shine|wey";
    const rule rules[] = {{"", "sunflower=0.4|sun=0.35|flower=0.25"},
                          {"sun", "flower=0.6|flo=0.35|shine=0.05"},
                          {"sun|flo", "wer=0.99|wey=0.01"},
                          {"flower", " pot"},
                          {0}};
    check_script(tokens, rules, "", "ban=sunflower", "flower pot", MW_FINISH_END);
    check_script(tokens, rules, "sun", "ban=sunflower", "shine", MW_FINISH_END);
}

TEST(a_request_fails_if_all_is_banned) {
    table t = {.tokens = "a|b", .rules = (rule[]){{"", "a"}, {"a", "b"}, {0}}};
    open_table(&t);
    mw_settings *settings = settings_from("ban=ab");
    mw_request request = {sizeof request, .settings = settings};
    mw_job *job;
    mw_error error;
    assert_int_equal(mw_run(t.session, &request, &job, &error), MW_ERROR_DEAD_END);
    assert_names(error, "banned");
    mw_settings_free(settings);
    table_close(&t);
}

TEST(min_confidence_stops_at_a_word) {
    const char *tokens = "one| tw|o|ice| ten";
    const rule rules[] = {
        {"", "one"}, {"one", " tw=0.8| ten=0.2"}, {"one| tw", "o=0.6|ice=0.4"}, {0}};
    check_script(tokens, rules, "", "min_confidence=0.4", "one two", MW_FINISH_END);
    check_script(tokens, rules, "", "min_confidence=0.5", "one ", MW_FINISH_CONFIDENCE);
    check_script(tokens, rules, "", "min_confidence=0.9", "one", MW_FINISH_CONFIDENCE);
    check_script(tokens, rules, "one tw", "min_confidence=0.7", "", MW_FINISH_CONFIDENCE);
}

TEST(min_tokens_and_the_infill_sampler_move_the_end) {
    const rule rules[] = {{"", "a=0.9|b=0.1"}, {"a", "</s>=0.6|b=0.4"}, {0}};
    check_script("a|b", rules, "", "", "a", MW_FINISH_END);
    check_script("a|b", rules, "", "min_tokens=2", "ab", MW_FINISH_END);
    const rule unsure[] = {{"", "a=0.15|ab=0.17|b=0.18|c=0.18|d=0.16|e=0.16"},
                           {"ab", "a=0.18|b=0.18|c=0.18|d=0.18|e=0.18|f=0.1"},
                           {0}};
    check_script("a|ab|b|c|d|e|f", unsure, "", "infill=1 temperature=1", "ab", MW_FINISH_END);
}

static bool forbid_first_text_token(void *calls, const mw_token *history, size_t length,
                                    float *logits, size_t count) {
    assert_true(history[0] == TABLE_BOS && length >= 1 && count == 5);
    logits[2] = -INFINITY;
    return --*(int *)calls > 0;
}

TEST(a_hook_edits_covers_and_later_rows_and_may_fail) {
    const rule rules[] = {{"", "ab=0.9|ac=0.1"}, {"ac", "ab=0.9|a=0.1"}, {0}};
    table t = {.tokens = "ab|ac|a", .rules = rules};
    open_table(&t);
    int calls = 100;
    mw_settings *settings = settings_from("");
    mw_settings_set_hook(settings, forbid_first_text_token, &calls);
    mw_request request = mw_request_for(MW_COMPLETE, "a");
    request.settings = settings;
    mw_job *job = run_request(&t, &request);
    assert_string_equal(mw_job_result(job)->text, "ca");
    mw_job_free(job);
    calls = 2;
    assert_int_equal(mw_run(t.session, &request, &job, NULL), MW_ERROR_CALLBACK);
    mw_settings_free(settings);
    table_close(&t);
}

static bool favour_by_step(void *user, uint64_t sample, size_t step, double *noise, size_t count) {
    (void)user;
    for (size_t id = 0; id < count; id++)
        noise[id] = id == 1 + (sample + step) % 3 ? 100 : 0;
    return true;
}

TEST(sequences_follow_the_noise_and_pass_end_tokens) {
    table t = {.tokens = "a|b|c", .seed = 1, .engine.max_jobs = 2};
    open_table(&t);
    mw_token ids[5][6];
    mw_settings *settings = settings_from("temperature=1 float64=1");
    mw_settings_set_noise(settings, favour_by_step, NULL);
    mw_sequences plan = {sizeof plan, 5, 6, TABLE_BOS, 3, .settings = settings};
    assert_int_equal(mw_sample_sequences(t.session, &plan, ids[0], NULL), MW_OK);
    for (size_t sample = 0; sample < 5; sample++) {
        assert_int_equal(ids[sample][0], TABLE_BOS);
        for (size_t step = 0; step < 5; step++) {
            mw_token favoured = (mw_token)(1 + (sample + step) % 3);
            assert_true((ids[sample][step + 1] == favoured) == (favoured != plan.mask));
        }
    }
    mw_settings_free(settings);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_are_whole_characters),
        cmocka_unit_test(steps_hold_new_bytes_and_raw_logprobs),
        cmocka_unit_test(stops_are_found_in_new_bytes_wherever_tokens_end),
        cmocka_unit_test(control_tokens_are_never_printed),
        cmocka_unit_test(a_ban_blocks_the_whole_string_and_spares_its_pieces),
        cmocka_unit_test(a_request_fails_if_all_is_banned),
        cmocka_unit_test(min_confidence_stops_at_a_word),
        cmocka_unit_test(min_tokens_and_the_infill_sampler_move_the_end),
        cmocka_unit_test(a_hook_edits_covers_and_later_rows_and_may_fail),
        cmocka_unit_test(sequences_follow_the_noise_and_pass_end_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
