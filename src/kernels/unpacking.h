/* A function for each format, which reads one vector's rows of a packed block. It gives all that a
 * loop could want, and the compiler drops what that loop does not use. */
#ifndef MW_UNPACKING_H
#define MW_UNPACKING_H

#include "kernels/lanes.h"
#include "kernels/tiles.h"

enum {
    MOST_SCALE_WORDS = 4
};

typedef struct {
    const uint8_t *words, *halves;
} packed_rows;

typedef struct {
    vi numbers; /* of one quad of one run, a byte each; or the bits of one float */
    vf scale, offset;
    vi part_scales[MOST_SCALE_WORDS], part_mins[MOST_SCALE_WORDS]; /* a signed byte each */
} unpacked;

INLINE vi word_at(packed_rows rows, size_t index) {
    return *(const vi *)(rows.words + word_offset(index, 0));
}

INLINE const void *half_at(packed_rows rows, size_t index) {
    return rows.halves + index * TILE_ROWS * sizeof(uint16_t);
}

INLINE vi each_byte(vi word, size_t shift, uint32_t mask) {
    return word >> (uint32_t)shift & mask * 0x01010101U;
}

/* Each byte's bits from `shift` on, as bits 4 and up of a number. */
INLINE vi high_bits(vi word, size_t shift, uint32_t mask) {
    vi moved = shift < 4 ? word << (uint32_t)(4 - shift) : word >> (uint32_t)(shift - 4);
    return moved & mask * 0x10101010U;
}

/* ---- Blocks of one run ---- */

/* Four words hold a run's first half in their low bits, and its second in their high. */
INLINE vi nibbles_at(packed_rows rows, size_t first_word, size_t quad) {
    return each_byte(word_at(rows, first_word + quad % 4), quad / 4 * 4, 15);
}

INLINE vi five_bits_at(packed_rows rows, size_t quad) {
    return nibbles_at(rows, 1, quad) | high_bits(word_at(rows, 0), quad, 1);
}

INLINE vi from_iq4_table(vi indices) {
    static const int8_t table[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};
    return look_up(table, indices) ^ BYTE_OFFSET * 0x01010101U;
}

INLINE unpacked with_scale(packed_rows rows, vi numbers) {
    return (unpacked){numbers, .scale = widen(half_at(rows, 0))};
}

INLINE unpacked with_offset(packed_rows rows, vi numbers) {
    return (unpacked){numbers, widen(half_at(rows, 0)), .offset = widen(half_at(rows, 1))};
}

/* Each takes the place of a quad in its block. */
#define UNPACK(function)                                                                           \
    INLINE unpacked function(packed_rows rows, __attribute__((unused)) size_t run, size_t quad)

UNPACK(unpack_q8_0) {
    return with_scale(rows, word_at(rows, quad));
}

UNPACK(unpack_q4_0) {
    return with_scale(rows, nibbles_at(rows, 0, quad));
}

UNPACK(unpack_q5_0) {
    return with_scale(rows, five_bits_at(rows, quad));
}

UNPACK(unpack_q4_1) {
    return with_offset(rows, nibbles_at(rows, 0, quad));
}

UNPACK(unpack_q5_1) {
    return with_offset(rows, five_bits_at(rows, quad));
}

UNPACK(unpack_iq4_nl) {
    return with_scale(rows, from_iq4_table(nibbles_at(rows, 0, quad)));
}

/* ---- Blocks of eight runs ---- */

/* A run's scale has 4 bits in the first word and 2 in the second half, and is 32 too large. */
UNPACK(unpack_iq4_xs) {
    vi low = word_at(rows, 0) >> (uint32_t)(4 * run) & 15U;
    vi high = load_halves(half_at(rows, 1)) >> (uint32_t)(2 * run) & 3U;
    unpacked own = with_scale(rows, from_iq4_table(nibbles_at(rows, 1 + 4 * run, quad)));
    own.scale *= to_float((low | high << 4U) - 32U);
    return own;
}

/* Three words hold eight scales and eight minimums, of 6 bits. The later four of each have their
 * highest bits above the earlier four's. */
INLINE unpacked with_parts(packed_rows rows, vi numbers) {
    vi scales = word_at(rows, 0), mins = word_at(rows, 1), later = word_at(rows, 2);
    return (unpacked){
        numbers, widen(half_at(rows, 0)), -widen(half_at(rows, 1)),
        .part_scales = {each_byte(scales, 0, 63),
                        each_byte(later, 0, 15) | each_byte(scales, 2, 48)},
        .part_mins = {each_byte(mins, 0, 63), each_byte(later, 4, 15) | each_byte(mins, 2, 48)}};
}

/* Eight words hold two runs, one in their low bits and one in their high. */
INLINE vi k_nibbles_at(packed_rows rows, size_t first_word, size_t run, size_t quad) {
    return each_byte(word_at(rows, first_word + run / 2 * QUADS + quad), run % 2 * 4, 15);
}

UNPACK(unpack_q4_k) {
    return with_parts(rows, k_nibbles_at(rows, 3, run, quad));
}

UNPACK(unpack_q5_k) {
    vi high = each_byte(word_at(rows, 3 + quad), run, 1);
    return with_parts(rows, k_nibbles_at(rows, 11, run, quad) | high << 4U);
}

/* Four runs share 16 words of low bits and 8 of high ones. The last four words are the scales. */
UNPACK(unpack_q6_k) {
    vi low = each_byte(word_at(rows, run / 4 * 16 + run % 2 * QUADS + quad), run / 2 % 2 * 4, 15);
    vi high = high_bits(word_at(rows, 32 + run / 4 * QUADS + quad), run % 4 * 2, 3);
    unpacked own = with_scale(rows, low | high);
    EACH (i, MOST_SCALE_WORDS)
        own.part_scales[i] = word_at(rows, 48 + i);
    return own;
}

/* ---- Floats, for which `quad` counts single weights ---- */

UNPACK(unpack_f32) {
    return (unpacked){.numbers = word_at(rows, quad)};
}

UNPACK(unpack_f16) {
    return (unpacked){.numbers = bits_of(widen(half_at(rows, quad)))};
}

UNPACK(unpack_bf16) {
    return (unpacked){.numbers = load_halves(half_at(rows, quad)) << 16U};
}

/* ---- Any format ---- */

/* `vector` says which of a tile's. */
INLINE unpacked unpack(mw_weight_type type, const uint8_t *block, size_t vector, size_t run,
                       size_t quad) {
    packed_rows rows = {block + word_offset(0, vector * LANES),
                        block + half_offset(type, 0, vector * LANES)};
#define FORMAT(name, function, ...)                                                                \
    if (type == MW_##name)                                                                         \
        return function(rows, run, quad);
#include "kernels/formats.inc"
#undef FORMAT
    __builtin_unreachable();
}

/* ---- One row, as a table of embeddings gives it ---- */

/* `first` is the quad's place in its block. */
INLINE void write_quad(mw_weight_type type, const unpacked *own, size_t lane, size_t first,
                       float *values) {
    const mw_format *format = &MW_FORMATS[type];
    float scale = float_of(own->scale, lane), offset = float_of(own->offset, lane);
    size_t part = first / format->part;
    if (format->inputs == MW_FOR_K_QUANTS) {
        scale *= (float)byte_of(own->part_scales[part / QUAD], lane, part);
        offset *= (float)byte_of(own->part_mins[part / QUAD], lane, part);
    }
    EACH (i, QUAD) {
        int8_t stored = byte_of(own->numbers, lane, i);
        int number = format->inputs == MW_FOR_BYTES ? (int8_t)(stored ^ BYTE_OFFSET)
                                                    : stored - (int)format->bias;
        values[i] = scale * (float)number + offset;
    }
}

static void unpack_row(const mw_matrix *matrix, size_t row, float *values) {
    const mw_format *format = &MW_FORMATS[matrix->type];
    size_t step = format->inputs == MW_FOR_FLOATS ? 1 : QUAD, lane = row % LANES;
    for (size_t column = 0; column < matrix->columns; column += step) {
        size_t first = column % format->weights;
        const uint8_t *block =
            tile_of(matrix, row) + column / format->weights * packed_block_bytes(matrix->type);
        unpacked own = unpack(matrix->type, block, row % TILE_ROWS / LANES, first / MW_RUN,
                              first % MW_RUN / step);
        if (step == 1)
            values[column] = float_of(from_bits(own.numbers), lane);
        else
            write_quad(matrix->type, &own, lane, first, values + column);
    }
}

#endif
