/* Packed weights. Each lane is one output row, so the rows of a tile are interleaved. A packed
 * block holds the first word of each row's block, then the second, and so on, and then their halves
 * in the same way. It is as large as in the file. */
#ifndef MW_TILES_H
#define MW_TILES_H

enum {
    TILE_ROWS = TILE_VECTORS * LANES,
    PAGE_BYTES = 4096 /* the CPU reads ahead by itself only within one */
};

INLINE size_t packed_block_bytes(mw_weight_type type) {
    return TILE_ROWS * mw_block_bytes(type);
}

INLINE uint8_t *tile_of(const mw_matrix *matrix, size_t row) {
    return (uint8_t *)matrix->packed +
           (row - row % TILE_ROWS) * mw_row_bytes(matrix->type, matrix->columns);
}

INLINE size_t word_offset(size_t word, size_t row) {
    return (word * TILE_ROWS + row % TILE_ROWS) * sizeof(uint32_t);
}

INLINE size_t half_offset(mw_weight_type type, size_t half, size_t row) {
    return word_offset(MW_FORMATS[type].words.count, 0) +
           (half * TILE_ROWS + row % TILE_ROWS) * sizeof(uint16_t);
}

/* Bit 4q + b moves to bit q of byte b, so that one shift finds a whole quad's. */
INLINE uint32_t bits_by_quad(uint32_t bits) {
    uint32_t moved = 0;
    EACH (quad, QUADS)
        moved |= ((bits >> QUAD * quad & 15) * 0x00204081U & 0x01010101U) << quad;
    return moved;
}

/* Signed bytes get the offset that this set wants. */
INLINE void pack_block(const uint8_t *from, uint8_t *to, size_t row, mw_weight_type type) {
    const mw_format *format = &MW_FORMATS[type];
    const uint32_t flip = type == MW_Q8_0 ? BYTE_OFFSET * 0x01010101U : 0;
    EACH (i, format->halves.count)
        memcpy(to + half_offset(type, i, row), from + format->halves.at + i * sizeof(uint16_t),
               sizeof(uint16_t));
    EACH (i, format->words.count) {
        uint32_t word;
        memcpy(&word, from + format->words.at + i * sizeof word, sizeof word);
        word = format->has_row_of_bits && i == 0 ? bits_by_quad(word) : word ^ flip;
        memcpy(to + word_offset(i, row), &word, sizeof word);
    }
}

INLINE void pack_row(const mw_matrix *matrix, const uint8_t *from, size_t row,
                     mw_weight_type type) {
    uint8_t *to = tile_of(matrix, row);
    for (size_t left = matrix->columns / MW_FORMATS[type].weights; left > 0; left--) {
        prefetch(from, PAGE_BYTES);
        pack_block(from, to, row, type);
        from += mw_block_bytes(type);
        to += packed_block_bytes(type);
    }
}

static void pack(const mw_matrix *matrix, const void *file, size_t first, size_t count) {
    size_t row_bytes = mw_row_bytes(matrix->type, matrix->columns), end = first + count;
    if (end % TILE_ROWS)
        memset(tile_of(matrix, end), 0, TILE_ROWS * row_bytes);
    for (size_t row = first; row < end; row++) {
        const uint8_t *from = (const uint8_t *)file + row * row_bytes;
#define FORMAT(name, ...)                                                                          \
    if (matrix->type == MW_##name)                                                                 \
        pack_row(matrix, from, row, MW_##name);
#include "kernels/formats.inc"
#undef FORMAT
    }
}

#endif
