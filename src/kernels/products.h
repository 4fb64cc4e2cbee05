/* Weights times tokens, for any instruction set: see vectors.h.
 *
 * Each lane is one output row, and adds its blocks one after another. For that, the rows of a tile
 * are interleaved four bytes at a time. A packed block holds the first four bytes of each row's
 * block, then the next four, and so on, and last the rows' scales. It is as large as in the file.
 */

enum {
    TILE_ROWS = TILE_VECTORS * LANES,
    QUAD = 4, /* bytes in a lane */
    QUADS = MW_QUANT_BLOCK / QUAD,
    LINE = 64,
    READ_AHEAD = 4096,
    FEWEST_SHARED_OUT = 48, /* tokens for which a thread may as well read all weights itself */
    TOKENS_AT_ONCE = 16 * TILE_TOKENS /* whose inputs stay in the cache while the weights go by */
};

INLINE size_t stored_quads(mw_weight_type type) {
    return type == MW_Q4_0 ? QUADS / 2 : QUADS;
}

INLINE size_t packed_block_bytes(mw_weight_type type) {
    return TILE_ROWS * mw_block_bytes(type);
}

INLINE uint8_t *tile_of(const mw_matrix *matrix, size_t row) {
    return (uint8_t *)matrix->packed +
           row / TILE_ROWS * matrix->blocks * packed_block_bytes(matrix->type);
}

INLINE size_t quad_offset(size_t quad, size_t row) {
    return (quad * TILE_ROWS + row % TILE_ROWS) * QUAD;
}

INLINE size_t scale_offset(mw_weight_type type, size_t row) {
    return quad_offset(stored_quads(type), 0) + row % TILE_ROWS * sizeof(uint16_t);
}

/* ---- Packing ---- */

INLINE void pack_row(const mw_matrix *matrix, const uint8_t *from, size_t row,
                     mw_weight_type type) {
    const uint32_t flip = type == MW_Q8_0 ? BYTE_OFFSET * 0x01010101U : 0;
    uint8_t *to = tile_of(matrix, row);
    for (size_t left = matrix->blocks; left > 0; left--) {
        prefetch(from, READ_AHEAD);
        memcpy(to + scale_offset(type, row), from, sizeof(uint16_t));
        EACH (quad, stored_quads(type)) {
            uint32_t word;
            memcpy(&word, from + sizeof(uint16_t) + quad * QUAD, QUAD);
            word ^= flip;
            memcpy(to + quad_offset(quad, row), &word, QUAD);
        }
        from += mw_block_bytes(type);
        to += packed_block_bytes(type);
    }
}

static void pack(const mw_matrix *matrix, const void *file, size_t first, size_t count) {
    size_t row_bytes = matrix->blocks * mw_block_bytes(matrix->type), end = first + count;
    if (end % TILE_ROWS)
        memset(tile_of(matrix, end), 0, TILE_ROWS * row_bytes);
    for (size_t row = first; row < end; row++) {
        const uint8_t *from = (const uint8_t *)file + row * row_bytes;
        if (matrix->type == MW_Q4_0)
            pack_row(matrix, from, row, MW_Q4_0);
        else
            pack_row(matrix, from, row, MW_Q8_0);
    }
}

/* Q4_0 has a block's first 16 weights in the low halves of its bytes, each plus 8. */
INLINE int weight_at(const uint8_t *block, mw_weight_type type, size_t row, size_t i) {
    uint8_t byte = block[quad_offset(i / QUAD % stored_quads(type), row) + i % QUAD];
    if (type == MW_Q4_0)
        return (i < MW_QUANT_BLOCK / 2 ? byte & 15 : byte >> 4) - 8;
    return (int8_t)(byte ^ BYTE_OFFSET);
}

static void unpack_row(const mw_matrix *matrix, size_t row, float *values) {
    const uint8_t *block = tile_of(matrix, row);
    for (size_t left = matrix->blocks; left > 0; left--) {
        float scales[LANES];
        *(vf *)scales = widen(block + scale_offset(matrix->type, row - row % LANES));
        for (size_t i = 0; i < MW_QUANT_BLOCK; i++)
            *values++ = (float)weight_at(block, matrix->type, row, i) * scales[row % LANES];
        block += packed_block_bytes(matrix->type);
    }
}

/* ---- Multiplying ---- */

/* Magnitudes are compared as words, so that a NaN wins and reaches the outputs. */
INLINE void round_block(const float *inputs, int32_t weight_offset, mw_input_block *block) {
    vi magnitudes = splat_word(0), sum = splat_word(0);
    for (size_t i = 0; i < MW_QUANT_BLOCK; i += LANES)
        magnitudes = larger_word(magnitudes, bits_of(*(const vf *)(inputs + i)) & 0x7FFFFFFFU);
    uint32_t word = largest_word(magnitudes);
    float top;
    memcpy(&top, &word, sizeof top);
    float factor = top > 1e-30F ? 127 / top : 0;
    for (size_t i = 0; i < MW_QUANT_BLOCK; i += LANES) {
        vi rounded = to_nearest(*(const vf *)(inputs + i) * factor);
        store_bytes(block->values + i, rounded);
        sum += rounded;
    }
    block->scale = top * (1.0F / 127);
    block->correction = (int32_t)(word_sum(sum) * (uint32_t)-weight_offset);
}

INLINE vi splat_quad(const mw_input_block *block, size_t quad) {
    uint32_t word;
    memcpy(&word, block->values + quad * QUAD, QUAD);
    return splat_word(word);
}

typedef vi block_sums[TILE_TOKENS][TILE_VECTORS];

/* `inputs` are the tokens' blocks, `stride` apart. Sums of integers are exact. */
INLINE void sum_bytes(const uint8_t *block, const mw_input_block *inputs, size_t stride,
                      size_t tokens, block_sums sums) {
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = splat_word(BYTE_OFFSET ? (uint32_t)inputs[t * stride].correction : 0);
    EACH (quad, QUADS) {
        vi weights[TILE_VECTORS];
        EACH (v, TILE_VECTORS) {
            size_t offset = quad_offset(quad, v * LANES);
            if (offset % LINE == 0)
                prefetch(block, offset + READ_AHEAD);
            weights[v] = *(const vi *)(block + offset);
        }
        EACH (t, tokens)
            EACH (v, TILE_VECTORS)
                sums[t][v] =
                    dot_bytes(sums[t][v], weights[v], splat_quad(&inputs[t * stride], quad));
    }
}

INLINE void sum_nibbles(const uint8_t *block, const mw_input_block *inputs, size_t stride,
                        size_t tokens, block_sums sums) {
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = splat_word(0);
    EACH (step, QUADS) {
        size_t stored = step / 2, half = step % 2, quad = stored + half * QUADS / 2;
        vi weights[TILE_VECTORS];
        EACH (v, TILE_VECTORS) {
            size_t offset = quad_offset(stored, v * LANES);
            if (offset % LINE == 0 && !half)
                prefetch(block, offset + READ_AHEAD);
            weights[v] = *(const vi *)(block + offset) >> (unsigned)(4 * half) & 0x0F0F0F0FU;
        }
        EACH (t, tokens)
            EACH (v, TILE_VECTORS)
                sums[t][v] =
                    dot_nibbles(sums[t][v], weights[v], splat_quad(&inputs[t * stride], quad));
    }
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = nibble_sums(sums[t][v]) + (uint32_t)inputs[t * stride].correction;
}

/* One tile of rows, times a few tokens. */
typedef struct {
    const uint8_t *weights;
    const mw_input_block *inputs;
    size_t blocks;
    float *outputs;
    size_t output_stride;
} tile_job;

/* output = sum over blocks of (weight scale * input scale) * (weights . inputs) */
INLINE void multiply_tile_of(tile_job job, mw_weight_type type, size_t tokens) {
    vf totals[TILE_TOKENS][TILE_VECTORS];
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            totals[t][v] = splat(0);
    for (size_t b = 0; b < job.blocks; b++) {
        const uint8_t *block = job.weights + b * packed_block_bytes(type);
        block_sums sums;
        if (type == MW_Q4_0)
            sum_nibbles(block, job.inputs + b, job.blocks, tokens, sums);
        else
            sum_bytes(block, job.inputs + b, job.blocks, tokens, sums);
        prefetch(block, scale_offset(type, 0) + READ_AHEAD);
        EACH (v, TILE_VECTORS) {
            vf scales = widen(block + scale_offset(type, v * LANES));
            EACH (t, tokens) {
                vf scale = scales * job.inputs[t * job.blocks + b].scale;
                totals[t][v] = multiply_add(to_float(sums[t][v]), scale, totals[t][v]);
            }
        }
    }
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            *(vf *)(job.outputs + t * job.output_stride + v * LANES) = totals[t][v];
}

/* Makes a copy of the loop for each type and each number of tokens. */
static void multiply_tile(const tile_job *job, mw_weight_type type, size_t tokens) {
    EACH (fewer, TILE_TOKENS) {
        if (tokens == TILE_TOKENS - fewer && type == MW_Q4_0)
            multiply_tile_of(*job, MW_Q4_0, TILE_TOKENS - fewer);
        else if (tokens == TILE_TOKENS - fewer)
            multiply_tile_of(*job, MW_Q8_0, TILE_TOKENS - fewer);
    }
}

/* The tile that starts at `row`, times `count` tokens from `token`, whose inputs these are. */
static void multiply_rows(const mw_product *product, size_t row, const mw_input_block *inputs,
                          size_t token, size_t count) {
    const mw_matrix *matrix = product->weights;
    size_t rows = MW_MIN(matrix->rows - row, TILE_ROWS);
    float padded[TILE_TOKENS][TILE_ROWS];
    for (size_t done = 0, tokens; done < count; done += tokens) {
        float *outputs = product->outputs + (token + done) * matrix->rows + row;
        tile_job job = {tile_of(matrix, row), inputs + done * matrix->blocks, matrix->blocks,
                        rows < TILE_ROWS ? *padded : outputs,
                        rows < TILE_ROWS ? TILE_ROWS : matrix->rows};
        tokens = MW_MIN(count - done, TILE_TOKENS);
        multiply_tile(&job, matrix->type, tokens);
        for (size_t t = 0; rows < TILE_ROWS && t < tokens; t++)
            memcpy(outputs + t * matrix->rows, padded[t], rows * sizeof(float));
    }
}

static void round_inputs(const mw_product *product, size_t first, size_t count,
                         mw_input_block *rounded) {
    size_t blocks = product->weights->blocks;
    int32_t offset = product->weights->type == MW_Q4_0 ? 8 : BYTE_OFFSET;
    for (size_t token = first; token < first + count; token++)
        for (size_t b = 0; b < blocks; b++)
            round_block(product->inputs + token * product->input_stride + b * MW_QUANT_BLOCK,
                        offset, rounded++);
}

/* With no barrier, each thread must round the inputs that it uses. So many tokens are shared out
 * among teams of threads, and a team shares out the rows. */
static void multiply(const mw_product *product, mw_worker worker) {
    const mw_matrix *matrix = product->weights;
    size_t teams = MW_MAX(MW_MIN(product->tokens / FEWEST_SHARED_OUT, worker.count), 1);
    while (worker.count % teams)
        teams--;
    size_t members = worker.count / teams, team = worker.index / members;
    size_t first = share(product->tokens, team, teams);
    size_t count = share(product->tokens, team + 1, teams) - first;
    size_t tiles = mw_round_up(matrix->rows, TILE_ROWS) / TILE_ROWS;
    size_t first_tile = share(tiles, worker.index % members, members);
    size_t end_tile = share(tiles, worker.index % members + 1, members);
    mw_input_block *inputs = worker.scratch;
    if (!product->rounded)
        round_inputs(product, first, count, inputs);
    for (size_t done = 0; done < count; done += TOKENS_AT_ONCE)
        for (size_t tile = first_tile; tile < end_tile; tile++)
            multiply_rows(product, tile * TILE_ROWS, inputs + done * matrix->blocks, first + done,
                          MW_MIN(count - done, TOKENS_AT_ONCE));
}
