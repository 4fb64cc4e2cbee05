#include "checker.h"

#include <pthread.h>
#include <stdio.h>

void expect(bool holds, const char *what, const mw_cpu_kernels *set) {
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", set->name, what);
    exit(1);
}

void *allocate(checker *c, size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory || !MW_PUSH(&c->owned, memory))
        abort();
    return memset(memory, 0xFF, bytes);
}

void free_all(checker *c) {
    while (c->owned.count)
        free(c->owned.at[--c->owned.count]);
}

size_t below(checker *c, size_t limit) {
    return mw_mix(1, c->drawn++) % limit;
}

float *random_floats(checker *c, size_t count, float size) {
    float *values = allocate(c, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = size * ((float)below(c, 2001) / 1000 - 1);
    return values;
}

uint16_t random_half(checker *c) {
    size_t exponent = below(c, 20) ? 12 + below(c, 4) : 0;
    return (uint16_t)((below(c, 1 << 16) & 0x83FF) | exponent << 10);
}

double from_half(uint16_t half) {
    int exponent = half >> 10 & 31;
    double size = ldexp((half & 1023) + (exponent ? 1024 : 0), MW_MAX(exponent, 1) - 25);
    return half >> 15 ? -size : size;
}

void digest(checker *c, const float *values, size_t count) {
    c->digest = mw_mix(c->digest, mw_hash_bytes((mw_text){(const char *)values, 4 * count}));
}

bool same_bits(const void *a, const void *b, size_t floats) {
    return !memcmp(a, b, floats * sizeof(float));
}

static void fill_block(checker *c, mw_weight_type type, uint8_t *block, int byte) {
    const mw_format *format = &MW_FORMATS[type];
    for (size_t i = 0; i < mw_block_bytes(type); i++)
        block[i] = (uint8_t)(byte < 0 ? below(c, 256) : (size_t)byte);
    for (size_t i = 0; i < format->halves.count; i++)
        memcpy(block + format->halves.at + 2 * i, &(uint16_t){random_half(c)}, 2);
    for (size_t i = 0; type == MW_SINGLE && i < format->words.count; i++)
        memcpy(block + 4 * i, &(float){(float)from_half(random_half(c)) / 3}, 4);
}

/* The first rows hold each format's largest weights, which would overflow a careless sum. */
uint8_t *random_file(checker *c, mw_matrix matrix) {
    const int extremes[] = {0xFF, 0x80, 0x00, 0x7F};
    size_t size = mw_block_bytes(matrix.type),
           row_bytes = mw_row_bytes(matrix.type, matrix.columns);
    uint8_t *file = allocate(c, matrix.rows * row_bytes);
    for (size_t at = 0; at < matrix.rows * row_bytes; at += size)
        fill_block(c, matrix.type, file + at,
                   at / row_bytes < MW_COUNT(extremes) ? extremes[at / row_bytes] : -1);
    return file;
}

typedef struct {
    const mw_cpu_kernels *set;
    task task;
    mw_worker worker;
    pthread_t thread;
} runner;

static void *work(void *user) {
    const runner *r = user;
    r->task.run(r->set, r->task.operation, r->worker);
    return NULL;
}

void run(checker *c, const mw_cpu_kernels *set, task what, size_t threads) {
    runner runners[MOST_THREADS] = {0};
    if (!threads)
        abort();
    for (size_t i = 0; i < threads; i++) {
        runners[i] = (runner){set, what, .worker = {i, threads, allocate(c, what.scratch_bytes)}};
        if (i && pthread_create(&runners[i].thread, NULL, work, &runners[i]) != 0)
            abort();
    }
    work(&runners[0]);
    for (size_t i = 1; i < threads; i++)
        pthread_join(runners[i].thread, NULL);
    for (size_t i = 0; i < threads; i++)
        free(c->owned.at[--c->owned.count]);
}
