/* Usage: bench_passes MODEL KERNELS THREADS
 * Reads commands, one a line, and answers each with a time in seconds:
 *
 *   read DEPTH    reads a new document of so many tokens
 *   along ROWS    a pass after it, with rows along one path, as a draft's lie
 *   beside ROWS   with rows side by side, as a search's do
 *   memory BYTES  no model: the threads read so many bytes of memory once, as fast as they can */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/base.h"
#include "midword/midword.h"

enum {
    MOST_ROWS = 64,
    MOST_THREADS = 64,
    LONGEST = 8000
};

typedef struct {
    mw_session *session;
    mw_settings *settings;
    mw_token ids[LONGEST + MOST_ROWS];
    size_t depth, threads;
    uint64_t drawn; /* tokens so far; they are random, so that no path is ever cached */
    char *memory;
    size_t bytes;
} bench;

static mw_token fresh_token(bench *b) {
    return (mw_token)(300 + b->drawn++ * 7919 % 40009);
}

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

static double finish(bench *b, mw_job **jobs, size_t count) {
    double began = mw_now();
    while (mw_session_step(b->session)) {
    }
    double seconds = mw_now() - began;
    for (size_t i = 0; i < count; i++)
        mw_job_free(jobs[i]);
    return seconds;
}

static double read_document(bench *b, size_t length) {
    mw_session_clear(b->session, true);
    for (b->depth = 0; b->depth < length; b->depth++)
        b->ids[b->depth] = fresh_token(b);
    return finish(b, &(mw_job *){start(b, length)}, 1);
}

static double run_pass(bench *b, size_t rows, bool along) {
    mw_job *jobs[MOST_ROWS];
    for (size_t i = 0; i < rows; i++) {
        size_t at = b->depth + (along ? i : 0);
        b->ids[at] = fresh_token(b);
        jobs[i] = start(b, at + 1);
    }
    return finish(b, jobs, rows);
}

/* ---- The speed of memory ---- */

typedef struct {
    const char *start;
    size_t bytes, streams;
    uint64_t sum;
} reader;

/* One load from each cache line. */
static void *read_part(void *user) {
    reader *r = user;
    size_t each = r->bytes / r->streams;
    uint64_t sum = 0;
    for (size_t at = 0; at < each; at += 64)
        for (size_t stream = 0; stream < r->streams; stream++) {
            __builtin_prefetch(r->start + stream * each + at + 4096, 0, 2);
            sum += (unsigned char)r->start[stream * each + at];
        }
    r->sum = sum;
    return NULL;
}

static double read_once(const bench *b, size_t streams) {
    reader readers[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    size_t each = b->bytes / b->threads;
    double began = mw_now();
    for (size_t i = 0; i < b->threads; i++) {
        readers[i] = (reader){b->memory + i * each, each, streams, 0};
        if (i + 1 == b->threads)
            read_part(&readers[i]);
        else if (pthread_create(&threads[i], NULL, read_part, &readers[i]) != 0)
            abort();
    }
    for (size_t i = 0; i + 1 < b->threads; i++)
        pthread_join(threads[i], NULL);
    return mw_now() - began;
}

/* CPUs differ in how many streams a thread should read at once, so the best counts. */
static double read_memory(bench *b, size_t bytes) {
    const size_t huge_page = 2 << 20;
    if (!b->memory) {
        b->bytes = bytes;
        if (!(b->memory = aligned_alloc(huge_page, mw_round_up(bytes + 4096, huge_page))))
            abort();
#ifdef MADV_HUGEPAGE
        madvise(b->memory, bytes, MADV_HUGEPAGE);
#endif
        memset(b->memory, 1, bytes);
    }
    return fmin(read_once(b, 1), fmin(read_once(b, 2), read_once(b, 4)));
}

static double obey(bench *b, const char *command, size_t number) {
    if (!strcmp(command, "read"))
        return read_document(b, MW_MIN(number, LONGEST));
    if (!strcmp(command, "memory"))
        return read_memory(b, number);
    return run_pass(b, MW_MIN(number, MOST_ROWS), !strcmp(command, "along"));
}

int main(int count, char **words) {
    static bench b;
    mw_model *model;
    mw_error error = {MW_ERROR_ARGUMENT, "name a model, its kernels, and a number of threads"};
    b.threads = count == 4 ? MW_MIN(strtoul(words[3], NULL, 10), MOST_THREADS) : 0;
    mw_model_options options = {sizeof options, .threads = b.threads, .parallel = MOST_ROWS};
    options.kernels = b.threads ? words[2] : NULL;
    if (!b.threads || mw_model_open(words[1], &options, &model, &error) != MW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    b.session = mw_model_session(model);
    b.settings = mw_settings_new();
    mw_settings_set(b.settings, "max_tokens", 1, NULL);
    for (char command[16], number[24]; scanf("%15s %23s", command, number) == 2; fflush(stdout))
        printf("%g\n", obey(&b, command, strtoul(number, NULL, 10)));
    mw_settings_free(b.settings);
    mw_model_free(model);
    free(b.memory);
    return 0;
}
