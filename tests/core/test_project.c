/* The project's index against a plain scan, and its mixture as one distribution. */
#include "check.h"

#include "project/project.h"

static void random_lines(uint64_t seed, size_t count, char *text) {
    for (size_t i = 0; i < count; i++) {
        table_random_text(mw_mix(seed, i), 12, text);
        text += strlen(text);
    }
}

static void set_random_file(mw_project *project, const char *name, uint64_t seed) {
    char text[128];
    random_lines(seed, 8, text);
    assert_int_equal(mw_project_set_file(project, name, text, strlen(text), NULL), MW_OK);
}

static uint64_t digest(mw_matches *found) {
    uint64_t sum = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->at[i].run > 1 && found->at[i].token != MW_NO_TOKEN)
            sum += mw_mix((uint64_t)found->at[i].token, found->at[i].run);
    found->count = 0;
    return sum;
}

/* So many files are replaced that the index closes its gaps. */
TEST(the_index_finds_what_a_scan_of_todays_files_does) {
    table t = {0};
    mw_project *project;
    mw_matches found = {0};
    size_t matches = 0;
    table_randomize(&t, 3);
    open_table(&t);
    assert_int_equal(mw_project_new(t.vocab, &project, NULL), MW_OK);
    for (uint64_t seed = 0; seed < 3000; seed++) {
        char name[2] = {(char)('a' + mw_mix(seed, 0) % 3)};
        if (seed % 7)
            set_random_file(project, name, seed);
        else
            mw_project_remove_file(project, name);
        mw_token path[6];
        for (size_t i = 0; i < MW_COUNT(path); i++)
            path[i] = (mw_token)(2 + mw_mix(seed, i + 1) % 3);
        for (size_t i = 0; i < project->files.count; i++) {
            mw_range own = project->files.at[i].tokens;
            mw_tokens ids = {project->runs.ids.at + own.begin, own.end - own.begin, 0};
            assert_true(mw_scan_runs(&ids, path, MW_COUNT(path), &found));
        }
        uint64_t scanned = digest(&found);
        assert_true(mw_runs_find(&project->runs, path, MW_COUNT(path), (mw_range){0}, &found));
        matches += found.count;
        assert_true(digest(&found) == scanned);
    }
    assert_true(matches > 1000 && project->runs.ids.count < 100000);
    free(found.at);
    mw_project_free(project);
    table_close(&t);
}

static double chance_of(table *t, mw_project *project, const char *prompt, const char *word) {
    mw_request request = mw_request_for(MW_SUGGEST, prompt);
    request.project = project;
    mw_job *job = run_with(t, request, WHOLE_TAIL "count=100");
    const mw_result *result = mw_job_result(job);
    double chance = 0;
    for (size_t i = 0; i < result->suggestion_count; i++)
        if (mw_same_text((mw_text){result->suggestions[i].text, result->suggestions[i].length},
                         (mw_text){word, strlen(word)}))
            chance = result->suggestions[i].probability;
    mw_job_free(job);
    return chance;
}

/* Under one distribution, typing a byte that two words share leaves their odds as they were. */
TEST(conditioning_stays_exact_under_repeats) {
    size_t changed = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        table t = {.ends_at = 4, .adds_bos = true};
        mw_project *project;
        table_randomize(&t, seed);
        open_table(&t);
        assert_int_equal(mw_project_new(t.vocab, &project, NULL), MW_OK);
        set_random_file(project, "a", seed);
        double a = chance_of(&t, project, " a", "a"), b = chance_of(&t, project, " a", "b");
        double aa = chance_of(&t, project, " ", "aa"), ab = chance_of(&t, project, " ", "ab");
        if (a * b * aa * ab > 0) { /* all are among the listed ones */
            assert_near(aa / ab * b / a, 1, 1e-6);
            changed += fabs(chance_of(&t, NULL, " a", "a") - a) > 1e-4;
        }
        mw_project_free(project);
        table_close(&t);
    }
    assert_true(changed > 10);
}

TEST(what_is_left_out_is_refused_with_its_cause) {
    table t = {0};
    mw_project *project;
    mw_error error;
    table_randomize(&t, 1);
    open_table(&t);
    assert_int_equal(mw_project_new(t.vocab, &project, NULL), MW_OK);
    assert_int_equal(mw_project_set_file(project, "a/.env", "a", 1, &error), MW_ERROR_UNSUPPORTED);
    assert_names(error, "secrets");
    assert_int_equal(mw_project_set_file(project, "a", "a\0", 2, &error), MW_ERROR_UNSUPPORTED);
    assert_names(error, "binary");
    mw_request request = mw_request_for(MW_COMPLETE, "a");
    request.project = project;
    assert_int_equal(mw_run(t.session, &request, &(mw_job *){0}, &error), MW_ERROR_UNSUPPORTED);
    assert_names(error, "takes no project");
    mw_project_free(project);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_finds_what_a_scan_of_todays_files_does),
        cmocka_unit_test(conditioning_stays_exact_under_repeats),
        cmocka_unit_test(what_is_left_out_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
