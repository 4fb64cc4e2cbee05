/* What the checks of kernels share. They use no test library, so that they can be built for another
 * architecture. */
#ifndef CHECKER_H
#define CHECKER_H

#include "kernels/kernels.h"

enum {
    MOST_THREADS = 5
};

typedef struct {
    uint64_t drawn, digest;
    MW_ARRAY(void *) owned;
} checker;

void expect(bool holds, const char *what, const mw_cpu_kernels *set);
/* Exactly so large, so that a sanitizer sees any step past the end; and filled with NaN. */
void *allocate(checker *c, size_t bytes);
void free_all(checker *c);

size_t below(checker *c, size_t limit);
float *random_floats(checker *c, size_t count, float size);
/* Under 2 in size, and now and then subnormal. */
uint16_t random_half(checker *c);
/* Random bytes in the matrix's format, with finite scales. */
uint8_t *random_file(checker *c, mw_matrix matrix);
double from_half(uint16_t half);

void digest(checker *c, const float *values, size_t count);
bool same_bits(const void *a, const void *b, size_t floats);

/* An operation of a set, and the scratch memory that each of its threads needs. */
typedef struct {
    void (*run)(const mw_cpu_kernels *set, const void *operation, mw_worker worker);
    const void *operation;
    size_t scratch_bytes;
} task;

void run(checker *c, const mw_cpu_kernels *set, task what, size_t threads);

void check_products(checker *c);
void check_attentions(checker *c);
void check_recurrent_layers(checker *c);

#endif
