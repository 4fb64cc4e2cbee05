/* The input is a batch file. */
#include "support.h"

#include "api.h"
#include "input.h"

static void answer(mw_text line, mw_question question) {
    json_t *fields;
    api_call call = {0};
    mw_job *job = NULL;
    mw_error error = {0};
    mw_status status = api_parse(line.bytes, line.length, &fields, &error);
    if (status == MW_OK &&
        (status = api_read_call(fake_model(), NULL, question, fields, &call, &error)) == MW_OK) {
        api_check_names(&call, fields);
        /* Without a budget, a search may take as long as its user is willing to wait. */
        mw_settings_set(call.settings, "budget", 16, NULL);
        mw_request request = api_request(&call, 0);
        status = mw_run(mw_model_session(fake_model()), &request, &job, &error);
    }
    json_t *reply =
        job ? api_answer(mw_model_vocab(fake_model()), &call, mw_job_result(job)) : NULL;
    REQUIRE(status == MW_OK ? json_object_get(reply, "cost") != NULL
                            : *error.message && !strchr(error.message, '\n'));
    json_decref(reply);
    mw_job_free(job);
    api_call_release(&call);
    json_decref(fields);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const mw_question questions[] = {MW_COMPLETE, MW_NEXT_BYTE, MW_SUGGEST,
                                            MW_SCORE,    MW_EXPLAIN,   MW_INLINE};
    line_reader reader;
    line_state state;
    mw_text line;
    REQUIRE(lines_open(&reader, write_scratch("batch", data, size), NULL) == MW_OK);
    for (size_t i = 0;
         lines_next(&reader, true, &state, &line, NULL) == MW_OK && state == LINE_READY; i++)
        answer(line, questions[i % MW_COUNT(questions)]);
    lines_close(&reader);
    return 0;
}
