/* Usage: bench_passes MODEL DEPTH [OTHER_TOKENS]
 * What a pass costs by its number of rows, in one-token passes: along one path, as a draft's rows
 * lie, and side by side, as a search's do. Another document may share the engine's cache. */
#include <stdio.h>

#include "base/base.h"
#include "midword/midword.h"

enum {
    ROUNDS = 4,
    MOST_ROWS = 16,
    LONGEST = 8000
};

typedef struct {
    mw_session *session;
    mw_settings *settings;
    mw_token ids[LONGEST + MOST_ROWS];
    size_t depth;
    mw_token fresh; /* so that no path is ever cached */
} bench;

static mw_job *start(bench *b, size_t length) {
    mw_request request = {sizeof request, .ids = b->ids, .id_count = length,
                          .settings = b->settings};
    mw_job *job;
    mw_error error;
    if (mw_job_start(b->session, &request, &job, &error) != MW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return job;
}

static void read_document(bench *b, size_t length, uint64_t name) {
    for (size_t i = 0; i < length; i++)
        b->ids[i] = (mw_token)(300 + mw_mix(name, i) % 20000);
    mw_job *job = start(b, length);
    mw_job_wait(job, NULL);
    mw_job_free(job);
}

static double pass_seconds(bench *b, size_t rows, bool along) {
    mw_job *jobs[MOST_ROWS];
    for (size_t i = 0; i < rows; i++) {
        size_t at = b->depth + (along ? i : 0);
        b->ids[at] = b->fresh++;
        jobs[i] = start(b, at + 1);
    }
    double began = mw_now();
    while (mw_session_step(b->session)) {
    }
    double seconds = mw_now() - began;
    for (size_t i = 0; i < rows; i++)
        mw_job_free(jobs[i]);
    return seconds;
}

static void measure(bench *b, bool along) {
    static const size_t sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 12, MOST_ROWS};
    double best[MW_COUNT(sizes)];
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < MW_COUNT(sizes); i++)
            best[i] = fmin(round ? best[i] : INFINITY, pass_seconds(b, sizes[i], along));
    printf("%s: one row takes %.1f ms", along ? "along a path" : "side by side", 1000 * best[0]);
    for (size_t i = 1; i < MW_COUNT(sizes); i++)
        printf(", %zu: %.2f", sizes[i], best[i] / best[0]);
    printf("\n");
}

int main(int count, char **words) {
    static bench b = {.fresh = 300};
    mw_model *model;
    mw_error error = {MW_ERROR_ARGUMENT, "name a model, and a depth in tokens"};
    if (count < 3 || mw_model_open(words[1], NULL, &model, &error) != MW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    b.session = mw_model_session(model);
    b.settings = mw_settings_new();
    mw_settings_set(b.settings, "max_tokens", 1, NULL);
    if (count > 3)
        read_document(&b, MW_MIN(strtoul(words[3], NULL, 10), LONGEST), 1);
    b.depth = MW_MIN(strtoul(words[2], NULL, 10), LONGEST);
    double began = mw_now();
    read_document(&b, b.depth, 2);
    printf("%zu tokens, read at %.0f a second\n", b.depth, (double)b.depth / (mw_now() - began));
    measure(&b, true);
    measure(&b, false);
    mw_settings_free(b.settings);
    mw_model_free(model);
    return 0;
}
