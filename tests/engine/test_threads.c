#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/llama/machine.h"
#include "engine/llama/threads.h"
#include "hub/files.h"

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

/* The files are pairs of a path and a text. They are written to the build's folder. */
static mw_container_limits limits_of(const char *root, const char *const *files) {
    for (; *files; files += 2) {
        mw_path path;
        assert_int_equal(mw_path_format(&path, NULL, "%s/%s", root, files[0]), MW_OK);
        assert_int_equal(mw_make_parents(path.text, NULL), MW_OK);
        assert_int_equal(mw_write_text(path.text, files[1], NULL), MW_OK);
    }
    return mw_read_container_limits(root);
}

/* clang-format off */
static void the_tightest_control_group_counts(void **state) {
    (void)state;
    mw_container_limits limits = limits_of("./groups/second", (const char *[]){
        "proc/self/cgroup", "0::/pod/app\n",
        "sys/fs/cgroup/pod/cpu.max", "250000 100000\n",
        "sys/fs/cgroup/pod/memory.max", "max\n",
        "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n",
        "sys/fs/cgroup/pod/app/memory.max", "1000\n", NULL});
    assert_true(limits.processors == 2.5 && limits.bytes == 1000);
    limits = limits_of("./groups/first", (const char *[]){
        "proc/self/cgroup", "4:memory:/docker/1\n1:cpu,cpuacct:/docker/1\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n", NULL});
    assert_true(limits.processors == 0.5 && limits.bytes == 2000);
    limits = limits_of("./groups/none", (const char *[]){
        "proc/self/cgroup", "1:cpu:/\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n", NULL});
    assert_true(isinf(limits.processors) && isinf(limits.bytes));
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_rest_only_while_others_push_them_aside),
        cmocka_unit_test(the_tightest_control_group_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
