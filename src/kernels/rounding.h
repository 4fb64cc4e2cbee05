/* Inputs, rounded to bytes. The tokens that are multiplied at once lie together: for each run, or
 * each block of a K-quant, come the first token's bytes and what is known of them, then the
 * second's, and so on.
 *
 * Instructions that multiply bytes may want one factor unsigned. What that adds to a sum depends
 * only on the inputs, so a correction takes it out again:
 *
 *   weights with a bias    (w + bias) * x = w * x + bias * x
 *   inputs without signs   ~w * |x| = w * x + x, where x < 0 */
#ifndef MW_ROUNDING_H
#define MW_ROUNDING_H

#include "kernels/lanes.h"

enum {
    SMALLEST_PART = 16
};

typedef struct {
    int8_t bytes[(1 + SIGNS_APART) * MW_RUN]; /* and then their signs */
    float scale;
    union {
        uint32_t correction;
        float total; /* of the inputs, for a format with offsets */
    };
} rounded_run;

typedef struct {
    int8_t bytes[MW_K_BLOCK];
    float scale;
    union {
        /* For a format with a bias: where each part's sum of dot_small starts. */
        uint32_t corrections[MW_K_BLOCK / SMALLEST_PART];
        /* For one with minimums: each run's sum. Each four come in the order 0, 2, 1, 3, as two
         * masks take their minimums' bytes apart. */
        int16_t sums[MW_K_BLOCK / MW_RUN];
    };
} rounded_block;

_Static_assert(sizeof(rounded_run) <= MW_INPUT_RUN_BYTES &&
                   sizeof(rounded_block) <= (size_t)MW_K_BLOCK / MW_RUN * MW_INPUT_RUN_BYTES,
               "scratch memory is too small");

/* Of one token. */
INLINE size_t rounded_bytes(const mw_matrix *matrix) {
    if (MW_FORMATS[matrix->type].inputs == MW_FOR_K_QUANTS)
        return matrix->columns / MW_K_BLOCK * sizeof(rounded_block);
    return matrix->columns / MW_RUN * sizeof(rounded_run);
}

/* Magnitudes are compared as words, so that a NaN wins and reaches the outputs. */
INLINE float largest_magnitude(const float *inputs, size_t count) {
    vi magnitudes = splat_word(0);
    for (size_t i = 0; i < count; i += LANES)
        magnitudes = larger_word(magnitudes, bits_of(*(const vf *)(inputs + i)) & 0x7FFFFFFFU);
    uint32_t word = largest_word(magnitudes);
    float top;
    memcpy(&top, &word, sizeof top);
    return top;
}

INLINE float factor_for(float top) {
    const float smallest = 1e-30F; /* under which the factor could overflow */
    return top > smallest ? 127 / top : 0;
}

INLINE void round_run(const float *inputs, const mw_format *format, rounded_run *run) {
    float top = largest_magnitude(inputs, MW_RUN), factor = factor_for(top);
    bool takes_signs = SIGNS_APART && format->inputs == MW_FOR_BYTES;
    vi sums = splat_word(0);
    for (size_t i = 0; i < MW_RUN; i += LANES) {
        vi rounded = to_nearest(*(const vf *)(inputs + i) * factor);
        if (takes_signs) {
            vi signs = splat_word(0) - (rounded >> 31U);
            store_bytes(run->bytes + i, (rounded ^ signs) - signs);
            store_bytes(run->bytes + sizeof run->bytes - MW_RUN + i, signs);
            sums += rounded & signs;
        } else {
            store_bytes(run->bytes + i, rounded);
            sums += rounded;
        }
    }
    uint32_t sum = word_sum(sums);
    run->scale = top * (1.0F / 127);
    if (format->inputs == MW_FOR_OFFSET)
        run->total = run->scale * (float)(int32_t)sum;
    else if (format->inputs == MW_FOR_BIAS)
        run->correction = -sum * format->bias;
    else
        run->correction = takes_signs ? -sum : -sum * BYTE_OFFSET;
}

INLINE size_t index_of_sum(size_t part) {
    return part / 4 * 4 + part % 2 * 2 + part / 2 % 2;
}

/* The product of the bias and the negated inputs, in the form that this set's small sums have. */
INLINE uint32_t correction_of(const int8_t *negated, unsigned bias) {
    vi sums = splat_word(0);
    EACH (quad, SMALLEST_PART / QUAD)
        sums = dot_small(sums, splat_word(bias * 0x01010101U), splat_at(negated + quad * QUAD));
    return lane_of(sums, 0);
}

INLINE void round_block(const float *inputs, unsigned bias, rounded_block *block) {
    float top = largest_magnitude(inputs, MW_K_BLOCK), factor = factor_for(top);
    int8_t negated[MW_K_BLOCK];
    block->scale = top * (1.0F / 127);
    for (size_t run = 0; run < MW_K_BLOCK / MW_RUN; run++) {
        vi sums = splat_word(0);
        for (size_t i = run * MW_RUN; i < (run + 1) * MW_RUN; i += LANES) {
            vi rounded = to_nearest(*(const vf *)(inputs + i) * factor);
            store_bytes(block->bytes + i, rounded);
            if (bias)
                store_bytes(negated + i, splat_word(0) - rounded);
            sums += rounded;
        }
        if (!bias)
            block->sums[index_of_sum(run)] = (int16_t)word_sum(sums);
    }
    for (size_t part = 0; bias && part < MW_COUNT(block->corrections); part++)
        block->corrections[part] = correction_of(negated + part * SMALLEST_PART, bias);
}

static void round_inputs(const mw_product *product, size_t first, size_t count, uint8_t *rounded) {
    const mw_format *format = &MW_FORMATS[product->weights->type];
    size_t columns = product->weights->columns;
    for (size_t token = 0; format->inputs != MW_FOR_FLOATS && token < count; token++) {
        const float *inputs = product->inputs + (first + token) * product->input_stride;
        size_t own = token % TILE_TOKENS;
        void *group = rounded + (token - own) * rounded_bytes(product->weights);
        if (format->inputs == MW_FOR_K_QUANTS)
            for (size_t i = 0; i < columns / MW_K_BLOCK; i++)
                round_block(inputs + i * MW_K_BLOCK, format->bias,
                            (rounded_block *)group + i * TILE_TOKENS + own);
        else
            for (size_t i = 0; i < columns / MW_RUN; i++)
                round_run(inputs + i * MW_RUN, format,
                          (rounded_run *)group + i * TILE_TOKENS + own);
    }
}

#endif
