#include "project/runs.h"

enum {
    BUCKETS = 1 << 20 /* about one for each token of a project of 100,000 lines */
};

/* A level chains the positions that follow the same few tokens. Where the first has too many
 * matches to tell much, the second asks for a longer run. The limits keep a row under a
 * millisecond. */
static const struct { size_t tokens, most_matches; } LEVELS[MW_RUN_LEVELS] = {{2, 256}, {5, 1024}};

static size_t bucket_before(const mw_token *end, size_t level) {
    uint64_t hash = 0;
    for (const mw_token *id = end - LEVELS[level].tokens; id < end; id++)
        hash = (hash + (uint64_t)*id) * 0x9E3779B97F4A7C15U;
    return (size_t)(hash >> 40) % BUCKETS;
}

bool mw_runs_add(mw_runs *runs, const mw_token *ids, size_t count, mw_range *position) {
    *position = (mw_range){runs->ids.count + 1, runs->ids.count + 1 + count};
    for (size_t level = 0; level < MW_RUN_LEVELS; level++) {
        if (!runs->heads[level])
            runs->heads[level] = calloc(BUCKETS, sizeof(uint32_t));
        if (!runs->heads[level] || !MW_RESERVE(&runs->earlier[level], position->end))
            return false;
    }
    if (!MW_RESERVE(&runs->ids, position->end))
        return false;
    if (count)
        memmove(runs->ids.at + position->begin, ids, count * sizeof *ids);
    runs->ids.at[position->begin - 1] = MW_NO_TOKEN;
    runs->ids.count = position->end;
    for (size_t level = 0; level < MW_RUN_LEVELS; level++)
        for (size_t at = position->begin + LEVELS[level].tokens; at < position->end; at++) {
            if (runs->ids.at[at] == MW_NO_TOKEN)
                continue;
            uint32_t *head = &runs->heads[level][bucket_before(runs->ids.at + at, level)];
            runs->earlier[level].at[at] = *head;
            *head = (uint32_t)at;
        }
    return true;
}

static uint32_t run_before(const mw_token *ids, size_t at, const mw_token *path, size_t length) {
    size_t most = MW_MIN(MW_MIN(at, length), (size_t)MW_LONGEST_RUN);
    uint32_t run = 0;
    while (run < most && ids[at - 1 - run] == path[length - 1 - run])
        run++;
    return run;
}

bool mw_runs_find(const mw_runs *runs, const mw_token *path, size_t length, mw_range left_out,
                  mw_matches *found) {
    size_t before = found->count;
    for (size_t level = 0;
         runs->ids.count && level < MW_RUN_LEVELS && length >= LEVELS[level].tokens; level++) {
        size_t at = runs->heads[level][bucket_before(path + length, level)];
        for (; at && found->count - before <= LEVELS[level].most_matches;
             at = runs->earlier[level].at[at]) {
            mw_match match = {runs->ids.at[at], run_before(runs->ids.at, at, path, length)};
            if (match.run >= LEVELS[level].tokens && (at < left_out.begin || at >= left_out.end) &&
                !MW_PUSH(found, match))
                return false;
        }
        if (found->count - before <= LEVELS[level].most_matches)
            break;
        found->count = before;
    }
    return true;
}

bool mw_scan_runs(const mw_tokens *ids, const mw_token *path, size_t length, mw_matches *found) {
    for (size_t at = 1; length && at < ids->count; at++)
        if (ids->at[at - 1] == path[length - 1] &&
            !MW_PUSH(found, ((mw_match){ids->at[at], run_before(ids->at, at, path, length)})))
            return false;
    return true;
}

void mw_runs_remove(mw_runs *runs, mw_range position) {
    for (size_t at = position.begin; at < position.end; at++)
        runs->ids.at[at] = MW_NO_TOKEN;
}

void mw_runs_restart(mw_runs *runs) {
    runs->ids.count = 0;
    for (size_t level = 0; level < MW_RUN_LEVELS; level++)
        memset(runs->heads[level], 0, BUCKETS * sizeof(uint32_t));
}

void mw_runs_shrink(mw_runs *runs) {
    MW_SHRINK(&runs->ids);
    for (size_t level = 0; level < MW_RUN_LEVELS; level++) {
        runs->earlier[level].count = runs->ids.count;
        MW_SHRINK(&runs->earlier[level]);
    }
}

void mw_runs_release(mw_runs *runs) {
    free(runs->ids.at);
    for (size_t level = 0; level < MW_RUN_LEVELS; level++) {
        free(runs->heads[level]);
        free(runs->earlier[level].at);
    }
}
