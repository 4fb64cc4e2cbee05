/* The portable set reads and multiplies each format's weights as ggml defines them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <ggml.h>

#include "checker.h"

enum {
    ROWS = 41,
    COLUMNS = 3 * MW_K_BLOCK
};

static void ggml_row(mw_weight_type type, const uint8_t *file, size_t row, float *weights) {
    enum ggml_type theirs = (enum ggml_type)MW_FORMATS[type].gguf_type;
    const uint8_t *bytes = file + row * ggml_row_size(theirs, COLUMNS);
    if (theirs == GGML_TYPE_F32)
        memcpy(weights, bytes, COLUMNS * sizeof *weights);
    else
        ggml_get_type_traits(theirs)->to_float(bytes, weights, COLUMNS);
}

/* Whole numbers, with 127 in each run, lose nothing in rounding. So the bound is that of floats,
 * and one wrong weight is far past it. */
static float *exact_inputs(checker *c) {
    float *inputs = allocate(c, COLUMNS * sizeof *inputs);
    for (size_t i = 0; i < COLUMNS; i++)
        inputs[i] = i % MW_RUN == 7 ? -127 : (float)below(c, 255) - 127;
    return inputs;
}

static void check_format(checker *c, mw_weight_type type) {
    const mw_cpu_kernels *set = &mw_portable_cpu_kernels;
    mw_matrix matrix = {type, ROWS, .columns = COLUMNS};
    const uint8_t *file = random_file(c, matrix);
    float outputs[ROWS], ours[COLUMNS], theirs[COLUMNS];
    mw_product product = {&matrix, exact_inputs(c), outputs, 1, COLUMNS, false};
    matrix.packed = allocate(c, mw_packed_bytes(set, &matrix));
    set->pack(&matrix, file, 0, ROWS);
    set->multiply(&product, (mw_worker){0, 1, allocate(c, mw_product_scratch(&product))});
    for (size_t row = 0; row < ROWS; row++) {
        double sum = 0, size = 0;
        set->unpack_row(&matrix, row, ours);
        ggml_row(type, file, row, theirs);
        for (size_t i = 0; i < COLUMNS; i++) {
            assert_true(fabsf(ours[i] - theirs[i]) <= 1e-6F * fabsf(theirs[i]));
            sum += (double)theirs[i] * product.inputs[i];
            size += fabs((double)theirs[i] * product.inputs[i]);
        }
        assert_true(fabs(outputs[row] - sum) <= 2e-6 * size);
    }
    free_all(c);
}

static void every_format_is_read_as_ggml_reads_it(void **state) {
    checker c = {0};
    (void)state;
    for (mw_weight_type type = 0; type < MW_FORMAT_COUNT; type++)
        check_format(&c, type);
    free(c.owned.at);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_is_read_as_ggml_reads_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
