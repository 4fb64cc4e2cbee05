#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/llama/threads.h"

static void threads_rest_only_while_others_push_them_aside(void **state) {
    (void)state;
    mw_threads threads = {.count = 8, .working = 8};
    mw_threads_adapt(&threads, (mw_usage){1, 7.9, 300}, 1);
    mw_threads_adapt(&threads, (mw_usage){1, 0.5, 2}, 2); /* reading the model from disk */
    assert_int_equal(threads.working, 8);
    mw_threads_adapt(&threads, (mw_usage){1, 3.2, 300}, 3);
    assert_int_equal(threads.working, 3);
    mw_threads_adapt(&threads, (mw_usage){1, 3, 300}, 20);
    assert_int_equal(threads.working, 3);
    mw_threads_adapt(&threads, (mw_usage){1, 3, 0}, 24);
    assert_int_equal(threads.working, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_rest_only_while_others_push_them_aside)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
