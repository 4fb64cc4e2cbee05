#include "engine/llama/machine.h"

#include <sched.h>
#include <unistd.h>

#include "hub/files.h"

/* ---- Control groups ---- */

/* One of the numbers on a file's first line. Version 2 writes no limit as `max`, and 1 as -1. */
static double read_number(const char *folder, const char *name, int index) {
    mw_path path;
    char line[64] = "", *at = line;
    FILE *file =
        mw_path_format(&path, NULL, "%s/%s", folder, name) == MW_OK ? fopen(path.text, "r") : NULL;
    double number = 0;
    if (!file)
        return INFINITY;
    for (bool has_line = fgets(line, sizeof line, file); has_line && index >= 0; index--)
        number = strtod(at, &at);
    fclose(file);
    return number > 0 ? number : INFINITY;
}

/* A share that is not given is NAN or INFINITY, and fmin passes over both. */
static void read_group(const char *folder, mw_container_limits *limits) {
    double share = read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1);
    double old_share =
        read_number(folder, "cpu.cfs_quota_us", 0) / read_number(folder, "cpu.cfs_period_us", 0);
    limits->processors = fmin(limits->processors, fmin(share, old_share));
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < MW_COUNT(names); i++)
        limits->bytes = fmin(limits->bytes, read_number(folder, names[i], 0));
}

/* A line is NUMBER:CONTROLLERS:PATH. A container may show its own group at the top of the tree. */
static void read_groups(const char *root, char *line, mw_container_limits *limits) {
    char *controllers = strchr(line, ':'),
         *group = controllers ? strchr(controllers + 1, ':') : NULL;
    if (!group)
        return;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        mw_path folder;
        *end = '\0';
        if (mw_path_format(&folder, NULL, "%s/sys/fs/cgroup/%s%s", root, controllers + 1, group) ==
            MW_OK)
            read_group(folder.text, limits);
    }
}

mw_container_limits mw_read_container_limits(const char *root) {
    mw_container_limits limits = {INFINITY, INFINITY};
    mw_path path, line;
    mw_path_format(&path, NULL, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(path.text, "r");
    while (groups && fgets(line.text, sizeof line.text, groups))
        read_groups(root, line.text, &limits);
    if (groups)
        fclose(groups);
    return limits;
}

/* ---- What may be used ---- */

static int count_visible(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    return (int)MW_MAX(count, 1);
}

/* A quota is rounded down, since one thread that it stops holds up all the others. */
int mw_processors(void) {
    return (int)fmax(fmin(count_visible(), mw_read_container_limits("").processors), 1);
}

/* On larger machines half of the processors are usually siblings, which add nothing here. */
int mw_usual_threads(void) {
    int count = count_visible(), allowed = mw_processors();
    int cores = count <= 4 ? count : MW_MIN(MW_MAX(count / 2, 4), 32);
    return MW_MIN(cores, allowed);
}

size_t mw_memory_bytes(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(installed, mw_read_container_limits("").bytes);
}
