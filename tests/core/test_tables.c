/* The tables of settings and of questions agree with each other. */
#include "check.h"

#include "questions/question.h"
#include "settings/table.h"

TEST(every_setting_is_honoured_by_some_question) {
    const mw_setting *setting;
    for (size_t i = 0; (setting = mw_setting_at(i)); i++) {
        const mw_question_type *type;
        bool honoured = false;
        for (mw_question question = 0; (type = mw_question_type_of(question)); question++)
            honoured |= mw_is_among(setting, &type->honours);
        if (!honoured)
            fail_msg("no question honours %s", setting->name);
    }
}

TEST(a_setting_is_honoured_noted_without_bearing_or_refused) {
    table t = {.tokens = "a|b", .seed = 1, .ends_at = 4};
    open_table(&t);
    mw_job *job = ask(&t, MW_NEXT_BYTE, "a", "temperature=0.5 max_tokens=3");
    assert_int_equal(mw_job_result(job)->notes, 0);
    mw_job_free(job);
    job = ask(&t, MW_NEXT_BYTE, "a", "repetition_penalty=2");
    assert_int_equal(mw_job_result(job)->notes, MW_NOTE_RAW_MODEL);
    mw_job_free(job);

    mw_error error;
    mw_settings *settings = settings_from("choices=b");
    mw_request request = mw_request_for(MW_SUGGEST, "a");
    request.settings = settings;
    assert_int_equal(mw_run(t.session, &request, &job, &error), MW_ERROR_UNSUPPORTED);
    assert_names(error, "choices");
    mw_settings_free(settings);
    table_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_setting_is_honoured_by_some_question),
        cmocka_unit_test(a_setting_is_honoured_noted_without_bearing_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
