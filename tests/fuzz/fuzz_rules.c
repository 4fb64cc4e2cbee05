/* The input's first byte chooses a setting, and the rest is its text. A rule is refused with a
 * message, or it gives text that it allows when that is read again. */
#include "support.h"

#include "session/session.h"

static mw_status give(mw_settings *settings, uint8_t kind, const char *text, size_t length) {
    static const char *const names[] = {"regex", "json_schema", "grammar"};
    if (kind < MW_COUNT(names))
        return mw_settings_set_rule(settings, names[kind], text, length, NULL);
    settings->match = kind % 2;
    for (size_t at = 0, size; at < length; at += size + 1) {
        const char *end = memchr(text + at, '\n', length - at);
        size = end ? (size_t)(end - text) - at : length - at;
        if (kind == 3)
            MW_TRY(mw_settings_add_choice(settings, text + at, size, NULL));
        else
            MW_TRY(mw_settings_add_phrase_bias(settings, text + at, size,
                                               at % 3 ? (double)(size % 7) - 3 : -INFINITY, NULL));
    }
    return MW_OK;
}

static void read_again(mw_job *job) {
    const mw_result *result = mw_job_result(job);
    const mw_constraints *rules = &job->plan->setup.constraints;
    mw_text text = {result->text, result->text_length};
    mw_reader reader = {0};
    if (rules->recognizer.start)
        REQUIRE(mw_reader_open(&reader, &rules->recognizer, NULL) == MW_OK);
    else
        REQUIRE(mw_phrases_open(rules->penalized, &reader, NULL) == MW_OK);
    REQUIRE(!reader.state || mw_reader_read(&reader, text));
    REQUIRE(!rules->recognizer.start || result->notes & MW_NOTE_CUT || mw_reader_may_end(&reader));
    mw_reader_close(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    mw_settings *settings = mw_settings_new();
    mw_request request = mw_request_for(MW_COMPLETE, "in th");
    mw_error error = {0};
    mw_job *job = NULL;
    settings->temperature = 1;
    settings->max_tokens = 24;
    settings->budget = 8;
    mw_settings_set_seed(settings, size);
    request.settings = settings;
    if (size && give(settings, (uint8_t)(*data % 6), (const char *)data + 1, size - 1) == MW_OK) {
        if (mw_run(fake_model()->session, &request, &job, &error) == MW_OK)
            read_again(job);
        else
            REQUIRE(*error.message && error.status != MW_ERROR_MEMORY);
    }
    mw_job_free(job);
    mw_settings_free(settings);
    return 0;
}
