/* The truth here is the portable set's own reading of the weights. test_formats.c holds that to
 * ggml's. */
#include "checker.h"

/* Twice, since the second time finds its inputs rounded. */
static void multiply(const mw_cpu_kernels *set, const void *product, mw_worker worker) {
    mw_product again = *(const mw_product *)product;
    set->multiply(&again, worker);
    again.rounded = true;
    if (MW_FORMATS[again.weights->type].inputs != MW_FOR_FLOATS)
        again.inputs = NULL;
    set->multiply(&again, worker);
}

static task task_of(const mw_product *product) {
    return (task){multiply, product, mw_product_scratch(product)};
}

/* In two parts, as a large matrix is. */
static mw_matrix packed(checker *c, const mw_cpu_kernels *set, mw_matrix matrix,
                        const uint8_t *file) {
    size_t half = matrix.rows / 2 / set->tile_rows * set->tile_rows;
    matrix.packed = allocate(c, mw_packed_bytes(set, &matrix));
    set->pack(&matrix, file, half, matrix.rows - half);
    set->pack(&matrix, file, 0, half);
    return matrix;
}

static float *weights_of(checker *c, const mw_cpu_kernels *set, const mw_matrix *matrix) {
    float *weights = allocate(c, matrix->rows * matrix->columns * sizeof *weights);
    for (size_t row = 0; row < matrix->rows; row++)
        set->unpack_row(matrix, row, weights + row * matrix->columns);
    return weights;
}

/* Inputs are at most 1 in size, so rounding moves each by at most 1/254. */
static void check_against_doubles(const mw_product *p, const float *weights) {
    for (size_t row = 0; row < p->weights->rows; row++) {
        double sum = 0, slack = 0;
        for (size_t i = 0; i < p->weights->columns; i++) {
            double weight = weights[row * p->weights->columns + i];
            sum += weight * p->inputs[i];
            slack += fabs(weight) / 250;
        }
        expect(fabs(p->outputs[row] - sum) <= slack, "a product is wrong",
               &mw_portable_cpu_kernels);
    }
}

static void check_product(checker *c, mw_matrix shape, size_t tokens) {
    const mw_cpu_kernels *set = &mw_portable_cpu_kernels;
    size_t stride = shape.columns + 3, count = tokens * shape.rows;
    uint8_t *file = random_file(c, shape);
    float *inputs = random_floats(c, tokens * stride, 1), *alone = allocate(c, 4 * count);
    for (size_t i = 0; i < shape.columns; i++) /* the largest, zero, and next to nothing */
        inputs[i] = (float[]){-1, 0, 1e-40F}[i / MW_FORMATS[shape.type].weights % 3];
    mw_matrix matrix = packed(c, set, shape, file);
    const float *weights = weights_of(c, set, &matrix);
    for (size_t t = 0; t < tokens; t++) {
        mw_product one = {&matrix, inputs + t * stride, alone + t * shape.rows, 1, stride, false};
        run(c, set, task_of(&one), 1);
        check_against_doubles(&one, weights);
    }
    digest(c, alone, count);
    for (size_t i = 0; (set = mw_cpu_kernels_at(i)); i++) {
        matrix = packed(c, set, shape, file);
        expect(same_bits(weights_of(c, set, &matrix), weights, shape.rows * shape.columns),
               "a weight was lost in packing", set);
        for (size_t threads = 1; threads <= MOST_THREADS; threads += threads < 4 ? threads : 1) {
            mw_product all = {&matrix, inputs, allocate(c, 4 * count), tokens, stride, false};
            run(c, set, task_of(&all), threads);
            expect(same_bits(all.outputs, alone, count), "a product has other bits", set);
        }
    }
    free_all(c);
}

void check_products(checker *c) {
    /* Rows, blocks and tokens. */
    static const size_t sizes[][3] = {{1, 1, 1},  {7, 3, 2},  {32, 1, 3},  {33, 5, 4},
                                      {95, 2, 5}, {64, 4, 7}, {67, 3, 13}, {37, 1, 211}};
    for (mw_weight_type type = 0; type < MW_FORMAT_COUNT; type++)
        for (size_t i = 0; i < MW_COUNT(sizes); i++) {
            size_t columns = sizes[i][1] * MW_FORMATS[type].weights;
            check_product(c, (mw_matrix){type, sizes[i][0], .columns = columns}, sizes[i][2]);
        }
}
