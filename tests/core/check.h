/* What the cmocka tests share. */
#ifndef CHECK_H
#define CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "truth.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define WHOLE_TAIL "tail_bytes=inf budget=0 tolerance=0 "

#define assert_near(value, expected, error)                                                        \
    do {                                                                                           \
        double got = (value), wanted = (expected);                                                 \
        if (got != wanted && !(fabs(got - wanted) <= (error)))                                     \
            fail_msg("%s is %.12g, not %.12g", #value, got, wanted);                               \
    } while (0)

#define assert_names(error, words)                                                                 \
    do {                                                                                           \
        if (!strstr((error).message, words))                                                       \
            fail_msg("'%s' does not say '%s'", (error).message, words);                            \
    } while (0)

static inline void open_table(table *t) {
    assert_int_equal(table_open(t, NULL), MW_OK);
}

static inline mw_job *run_request(table *t, const mw_request *request) {
    mw_job *job;
    mw_error error;
    if (mw_run(t->session, request, &job, &error) != MW_OK)
        fail_msg("'%s': %s", request->text, error.message);
    return job;
}

/* Runs a request with the settings that `settings_from` reads. */
static inline mw_job *run_with(table *t, mw_request request, const char *text) {
    mw_settings *settings = settings_from(text);
    assert_non_null(settings);
    request.settings = settings;
    mw_job *job = run_request(t, &request);
    mw_settings_free(settings);
    return job;
}

static inline mw_job *ask(table *t, mw_question question, const char *prompt,
                          const char *settings) {
    return run_with(t, mw_request_for(question, prompt), settings);
}

#endif
