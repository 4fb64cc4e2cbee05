/* One tile of rows times a few tokens. Each lane adds its blocks one after another. Sums of whole
 * numbers are exact in any order, so only the steps on floats decide the bits. */
#ifndef MW_TILE_PRODUCTS_H
#define MW_TILE_PRODUCTS_H

#include "kernels/rounding.h"
#include "kernels/unpacking.h"

enum {
    LINE = 64,
    STREAMS = 4
};

/* A core gets a quarter more from memory when it reads several pages at once than when it reads one
 * after another. So while one tile is multiplied, the next is fetched in STREAMS parts side by
 * side.
 */
typedef struct {
    const uint8_t *start; /* NULL for nothing */
    size_t offset, part_bytes, step;
} read_ahead;

/* Of one stream, for each run of weights. */
INLINE size_t stream_bytes(mw_weight_type type) {
    return packed_block_bytes(type) * MW_RUN / MW_FORMATS[type].weights / STREAMS;
}

INLINE size_t fetches_a_run(mw_weight_type type) {
    return MW_MIN(mw_round_up(stream_bytes(type), LINE) / LINE, (size_t)QUADS);
}

/* Called for each quad, so that the requests are spread among the sums. */
INLINE void fetch_some(read_ahead *ahead, mw_weight_type type, size_t quad) {
    if (!ahead->start ||
        (quad + 1) * fetches_a_run(type) / QUADS == quad * fetches_a_run(type) / QUADS)
        return;
    EACH (stream, STREAMS)
        prefetch(ahead->start, stream * ahead->part_bytes + ahead->offset);
    ahead->offset += ahead->step;
}

typedef struct {
    const uint8_t *weights;
    const void *inputs; /* rounded, unless the weights are floats */
    size_t columns, input_stride;
    float *outputs;
    size_t output_stride;
    read_ahead ahead;
} tile_job;

typedef vi tile_sums[TILE_TOKENS][TILE_VECTORS];
typedef vf tile_totals[TILE_TOKENS][TILE_VECTORS];

#define EACH_SUM(t, v, tokens)                                                                     \
    EACH (t, tokens)                                                                               \
        EACH (v, TILE_VECTORS)

INLINE void unpack_quad(tile_job *job, mw_weight_type type, size_t run, size_t quad,
                        vi weights[TILE_VECTORS]) {
    fetch_some(&job->ahead, type, quad);
    EACH (v, TILE_VECTORS)
        weights[v] = in_register(unpack(type, job->weights, v, run, quad).numbers);
}

/* So many quads make one sum of dot_small. In 16 bits, a pair of products of 4 bits fits 8 times.
 * A sum that starts from its correction wraps around on its way, but ends as if its weights were
 * centred, which is a bit less. */
INLINE size_t quads_a_sum(mw_weight_type type) {
    const mw_format *format = &MW_FORMATS[type];
    unsigned bits = format->bits - (format->inputs == MW_FOR_K_QUANTS && format->bias);
    size_t most = QUADS;
    most >>= NARROW_SUMS * (bits - 4);
    return MW_MIN(most, format->part / QUAD);
}

/* `inputs` are the first token's bytes for the run, and the next token's lie `stride` further. */
INLINE void add_to_small(tile_job *job, mw_weight_type type, size_t run, size_t first_quad,
                         const int8_t *inputs, size_t stride, size_t tokens, tile_sums sums) {
    EACH (step, quads_a_sum(type)) {
        vi weights[TILE_VECTORS];
        unpack_quad(job, type, run, first_quad + step, weights);
        EACH_SUM(t, v, tokens)
        sums[t][v] = dot_small(sums[t][v], weights[v],
                               splat_at(inputs + t * stride + (first_quad + step) * QUAD));
    }
}

/* ---- With an input scale for each run ---- */

INLINE void sum_run_of_bytes(tile_job *job, mw_weight_type type, size_t run, size_t tokens,
                             tile_sums sums) {
    const rounded_run *inputs = job->inputs;
    EACH (quad, QUADS) {
        vi weights[TILE_VECTORS];
        unpack_quad(job, type, run, quad, weights);
        EACH (t, tokens) {
            const int8_t *bytes = inputs[t].bytes + quad * QUAD;
            vi signs = SIGNS_APART ? splat_at(bytes + MW_RUN) : splat_word(0);
            EACH (v, TILE_VECTORS)
                sums[t][v] = dot_bytes(sums[t][v], weights[v] ^ signs, splat_at(bytes));
        }
    }
}

INLINE void sum_run_of_small(tile_job *job, mw_weight_type type, size_t tokens, tile_sums sums) {
    const rounded_run *inputs = job->inputs;
    if (!NARROW_SUMS) { /* a second set of sums would not fit the registers */
        add_to_small(job, type, 0, 0, (const int8_t *)inputs, sizeof *inputs, tokens, sums);
        return;
    }
    EACH (step, QUADS / quads_a_sum(type)) {
        tile_sums small = {0};
        add_to_small(job, type, 0, step * quads_a_sum(type), (const int8_t *)inputs, sizeof *inputs,
                     tokens, small);
        EACH_SUM(t, v, tokens)
        sums[t][v] = add_small(sums[t][v], small[t][v]);
    }
}

/* total += (weights' scale * inputs' scale) * (numbers . inputs) + offset * inputs' total */
INLINE void add_run(tile_job *job, mw_weight_type type, size_t run, size_t tokens,
                    tile_totals totals) {
    const rounded_run *inputs = job->inputs;
    mw_input_kind kind = MW_FORMATS[type].inputs;
    tile_sums sums;
    EACH_SUM(t, v, tokens)
    sums[t][v] = splat_word(kind == MW_FOR_OFFSET ? 0 : inputs[t].correction);
    if (kind == MW_FOR_BYTES)
        sum_run_of_bytes(job, type, run, tokens, sums);
    else
        sum_run_of_small(job, type, tokens, sums);
    EACH (v, TILE_VECTORS) {
        unpacked own = unpack(type, job->weights, v, run, 0);
        EACH (t, tokens) {
            vf scale = own.scale * splat(inputs[t].scale);
            totals[t][v] = multiply_add(to_float(sums[t][v]), scale, totals[t][v]);
            if (kind == MW_FOR_OFFSET)
                totals[t][v] = multiply_add(own.offset, splat(inputs[t].total), totals[t][v]);
        }
    }
    job->inputs = inputs + TILE_TOKENS;
}

/* ---- K-quants ---- */

enum {
    MOST_PARTS = MOST_SCALE_WORDS * QUAD
};

typedef vi part_scales[MOST_PARTS][TILE_VECTORS];

INLINE size_t parts_of(mw_weight_type type) {
    return MW_K_BLOCK / MW_FORMATS[type].part;
}

INLINE void add_scaled_run(tile_job *job, mw_weight_type type, size_t run, part_scales scales,
                           size_t tokens, tile_sums sums) {
    const rounded_block *inputs = job->inputs;
    EACH (step, QUADS / quads_a_sum(type)) {
        size_t first = step * quads_a_sum(type), size = MW_FORMATS[type].part;
        size_t part = run * (MW_RUN / size) + first * QUAD / size;
        tile_sums small;
        EACH_SUM(t, v, tokens)
        small[t][v] = splat_word(MW_FORMATS[type].bias ? inputs[t].corrections[part] : 0);
        add_to_small(job, type, run, first, (const int8_t *)inputs + run * MW_RUN, sizeof *inputs,
                     tokens, small);
        EACH_SUM(t, v, tokens)
        sums[t][v] = add_scaled(sums[t][v], small[t][v], scales[part][v]);
        /* The sets of 256 bits have 16 registers, which hold only one of the two kinds of sums, and
         * the compiler chooses badly. */
        if (LANES == 8 && tokens > 2)
            __asm__("" : "+m"(*(tile_sums *)sums));
    }
}

/* Each run's minimum times the sum of its inputs. */
INLINE vi weigh_minimums(const vi *minimums, const rounded_block *inputs) {
    vi total = splat_word(0);
    EACH (word, MW_COUNT(inputs->sums) / QUAD) {
        const int16_t *sums = inputs->sums + word * QUAD;
        total = dot_halves(total, minimums[word] & 0x00FF00FFU, splat_at(sums));
        total = dot_halves(total, minimums[word] >> 8U & 0x00FF00FFU, splat_at(sums + 2));
    }
    return total;
}

INLINE void add_k_block(tile_job *job, mw_weight_type type, size_t tokens, tile_totals totals) {
    const rounded_block *inputs = job->inputs;
    part_scales scales;
    tile_sums sums;
    EACH (v, TILE_VECTORS) {
        unpacked own = unpack(type, job->weights, v, 0, 0);
        EACH (part, parts_of(type))
            scales[part][v] = scale_at(own.part_scales[part / QUAD], part % QUAD);
    }
    EACH_SUM(t, v, tokens)
    sums[t][v] = splat_word(0);
    const size_t unrolled =
        MW_FORMATS[type].bits == 6 ? 4 : 2; /* runs, so that shifts are constants */
    for (size_t turn = 0; turn < MW_K_BLOCK / MW_RUN / unrolled; turn++)
        EACH (i, unrolled)
            add_scaled_run(job, type, turn * unrolled + i, scales, tokens, sums);
    EACH (v, TILE_VECTORS) {
        unpacked own = unpack(type, job->weights, v, 0, 0);
        EACH (t, tokens) {
            vf block = to_float(sums[t][v]) * own.scale;
            if (!MW_FORMATS[type].bias)
                block = multiply_add(to_float(weigh_minimums(own.part_mins, &inputs[t])),
                                     own.offset, block);
            totals[t][v] = multiply_add(block, splat(inputs[t].scale), totals[t][v]);
        }
    }
    job->inputs = inputs + TILE_TOKENS;
}

/* ---- Floats ---- */

INLINE void add_floats(tile_job *job, mw_weight_type type, size_t tokens, tile_totals totals) {
    const float *inputs = job->inputs;
    EACH (quad, QUADS)
        fetch_some(&job->ahead, type, quad);
    for (size_t i = 0; i < MW_RUN; i++)
        EACH (v, TILE_VECTORS) {
            vf weights = from_bits(unpack(type, job->weights, v, 0, i).numbers);
            EACH (t, tokens)
                totals[t][v] =
                    multiply_add(weights, splat(inputs[t * job->input_stride + i]), totals[t][v]);
        }
    job->inputs = inputs + MW_RUN;
}

/* ---- Any format ---- */

INLINE void multiply_tile_of(tile_job job, mw_weight_type type, size_t tokens) {
    const mw_format *format = &MW_FORMATS[type];
    tile_totals totals;
    EACH_SUM(t, v, tokens)
    totals[t][v] = splat(0);
    for (size_t left = job.columns / format->weights; left > 0; left--) {
        if (format->inputs == MW_FOR_K_QUANTS)
            add_k_block(&job, type, tokens, totals);
        else if (format->inputs == MW_FOR_FLOATS)
            add_floats(&job, type, tokens, totals);
        else
            for (size_t run = 0; run < format->weights / MW_RUN; run++)
                add_run(&job, type, run, tokens, totals);
        job.weights += packed_block_bytes(type);
    }
    EACH_SUM(t, v, tokens)
    *(vf *)(job.outputs + t * job.output_stride + v * LANES) = totals[t][v];
}

/* Makes a copy of the loop for each number of tokens, and one that fetches nothing. */
INLINE void multiply_tile_as(const tile_job *job, mw_weight_type type, size_t tokens) {
    if (!job->ahead.start && tokens == TILE_TOKENS) {
        multiply_tile_of(*job, type, TILE_TOKENS);
        return;
    }
    EACH (fewer, TILE_TOKENS)
        if (tokens == TILE_TOKENS - fewer)
            multiply_tile_of(*job, type, TILE_TOKENS - fewer);
}

#define FORMAT(name, ...)                                                                          \
    static void multiply_tile_##name(const tile_job *job, size_t tokens) {                         \
        multiply_tile_as(job, MW_##name, tokens);                                                  \
    }
#include "kernels/formats.inc"
#undef FORMAT

static void (*const MULTIPLY_TILE[])(const tile_job *job, size_t tokens) = {
#define FORMAT(name, ...) multiply_tile_##name,
#include "kernels/formats.inc"
#undef FORMAT
};

#endif
