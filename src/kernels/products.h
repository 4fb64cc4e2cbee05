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
    STREAMS = 4, /* see read_ahead */
    FETCHING_ROUNDS = 3,
    FEWEST_SHARED_OUT = 48, /* tokens for which a thread may as well read all weights itself */
    TOKENS_AT_ONCE = 96     /* whose inputs stay in the cache while the weights go by */
};

_Static_assert((int)TILE_TOKENS <= MW_MOST_TILE_TOKENS && TOKENS_AT_ONCE % TILE_TOKENS == 0,
               "rounded inputs lie in groups");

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
        prefetch(from, 4096);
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

/* The tokens that are multiplied at once lie together. Each of their blocks holds every token's
 * inputs as bytes, then their scales, and then their corrections. */
enum {
    TOKEN_BYTES = (1 + SIGNS_APART) * MW_QUANT_BLOCK,
    INPUT_BLOCK_BYTES = TOKEN_BYTES + 2 * QUAD
};

INLINE size_t input_scale_offset(size_t token) {
    return (size_t)TILE_TOKENS * TOKEN_BYTES + token * sizeof(float);
}

INLINE size_t correction_offset(size_t token) {
    return input_scale_offset(TILE_TOKENS + token);
}

INLINE vi splat_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return splat_word(word);
}

/* Instructions that multiply bytes may want one factor unsigned. What that adds to a block's sum
 * depends only on the inputs, so a correction takes it out again:
 *
 *   weights with an offset   (w + offset) * x = w * x + offset * x
 *   inputs without signs     ~w * |x| = w * x + x, where x < 0
 *
 * Magnitudes are compared as words, so that a NaN wins and reaches the outputs. */
INLINE void round_block(const float *inputs, mw_weight_type type, uint8_t *block, size_t token) {
    vi magnitudes = splat_word(0), sum = splat_word(0);
    for (size_t i = 0; i < MW_QUANT_BLOCK; i += LANES)
        magnitudes = larger_word(magnitudes, bits_of(*(const vf *)(inputs + i)) & 0x7FFFFFFFU);
    uint32_t word = largest_word(magnitudes);
    float top;
    memcpy(&top, &word, sizeof top);
    float factor = top > 1e-30F ? 127 / top : 0;
    for (size_t i = 0; i < MW_QUANT_BLOCK; i += LANES) {
        vi rounded = to_nearest(*(const vf *)(inputs + i) * factor);
        int8_t *bytes = (int8_t *)block + token * TOKEN_BYTES + i;
        if (SIGNS_APART && type == MW_Q8_0) {
            vi signs = splat_word(0) - (rounded >> 31U);
            store_bytes(bytes, (rounded ^ signs) - signs);
            store_bytes(bytes + MW_QUANT_BLOCK, signs);
            sum += rounded & signs;
        } else {
            store_bytes(bytes, rounded);
            sum += rounded * (type == MW_Q4_0 ? 8U : BYTE_OFFSET);
        }
    }
    float scale = top * (1.0F / 127);
    uint32_t correction = -word_sum(sum);
    memcpy(block + input_scale_offset(token), &scale, sizeof scale);
    memcpy(block + correction_offset(token), &correction, sizeof correction);
}

/* A core gets a quarter more from memory when it reads several pages at once than when it reads one
 * after another. So while one tile is multiplied, the next is fetched in STREAMS parts side by
 * side.
 */
typedef struct {
    const uint8_t *start; /* NULL for nothing */
    size_t offset, part_bytes, step;
} read_ahead;

INLINE size_t steps_a_block(mw_weight_type type) {
    return mw_round_up(packed_block_bytes(type) / STREAMS, LINE) / LINE;
}

/* Called for each quad, so that the requests are spread among the sums. */
INLINE void fetch_some(read_ahead *ahead, mw_weight_type type, size_t quad) {
    if (!ahead->start ||
        (quad + 1) * steps_a_block(type) / QUADS == quad * steps_a_block(type) / QUADS)
        return;
    EACH (stream, STREAMS)
        prefetch(ahead->start, stream * ahead->part_bytes + ahead->offset);
    ahead->offset += ahead->step;
}

/* One tile of rows, times a few tokens. */
typedef struct {
    const uint8_t *weights;
    const uint8_t *inputs;
    size_t blocks;
    float *outputs;
    size_t output_stride;
    read_ahead ahead;
} tile_job;

typedef vi block_sums[TILE_TOKENS][TILE_VECTORS];

/* Takes the job's next block. Sums of integers are exact. */
INLINE void sum_bytes(tile_job *job, size_t tokens, block_sums sums) {
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = BYTE_OFFSET != 0 || SIGNS_APART
                             ? splat_at(job->inputs + correction_offset(t))
                             : splat_word(0);
    EACH (quad, QUADS) {
        vi weights[TILE_VECTORS];
        fetch_some(&job->ahead, MW_Q8_0, quad);
        EACH (v, TILE_VECTORS)
            weights[v] = load_once(job->weights + quad_offset(quad, v * LANES));
        EACH (t, tokens) {
            const uint8_t *inputs = job->inputs + t * TOKEN_BYTES + quad * QUAD;
            vi signs = SIGNS_APART ? splat_at(inputs + MW_QUANT_BLOCK) : splat_word(0);
            EACH (v, TILE_VECTORS)
                sums[t][v] = dot_bytes(sums[t][v], weights[v] ^ signs, splat_at(inputs));
        }
    }
}

INLINE vi nibbles_of(vi bytes, bool high) {
    return bytes >> (high ? 4U : 0U) & 0x0F0F0F0FU;
}

INLINE void sum_nibbles(tile_job *job, size_t tokens, block_sums sums) {
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = splat_word(0);
    EACH (step, QUADS) {
        size_t stored = step / 2, half = step % 2, quad = stored + half * QUADS / 2;
        vi weights[TILE_VECTORS];
        fetch_some(&job->ahead, MW_Q4_0, step);
        EACH (v, TILE_VECTORS)
            weights[v] = nibbles_of(load_once(job->weights + quad_offset(stored, v * LANES)), half);
        EACH (t, tokens)
            EACH (v, TILE_VECTORS)
                sums[t][v] = dot_nibbles(sums[t][v], weights[v],
                                         splat_at(job->inputs + t * TOKEN_BYTES + quad * QUAD));
    }
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            sums[t][v] = nibble_sums(sums[t][v]) + splat_at(job->inputs + correction_offset(t));
}

/* output = sum over blocks of (weight scale * input scale) * (weights . inputs) */
INLINE void multiply_tile_of(tile_job job, mw_weight_type type, size_t tokens) {
    vf totals[TILE_TOKENS][TILE_VECTORS];
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
            totals[t][v] = splat(0);
    for (size_t left = job.blocks; left > 0; left--) {
        block_sums sums;
        if (type == MW_Q4_0)
            sum_nibbles(&job, tokens, sums);
        else
            sum_bytes(&job, tokens, sums);
        EACH (v, TILE_VECTORS) {
            vf scales = widen(job.weights + scale_offset(type, v * LANES));
            EACH (t, tokens) {
                vf scale = scales * from_bits(splat_at(job.inputs + input_scale_offset(t)));
                totals[t][v] = multiply_add(to_float(sums[t][v]), scale, totals[t][v]);
            }
        }
        job.weights += packed_block_bytes(type);
        job.inputs += (size_t)TILE_TOKENS * INPUT_BLOCK_BYTES;
    }
    EACH (t, tokens)
        EACH (v, TILE_VECTORS)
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

static void multiply_tile(const tile_job *job, mw_weight_type type, size_t tokens) {
    if (type == MW_Q4_0)
        multiply_tile_as(job, MW_Q4_0, tokens);
    else
        multiply_tile_as(job, MW_Q8_0, tokens);
}

/* ---- Sharing out ---- */

/* Some of a product's tokens, rounded. */
typedef struct {
    const uint8_t *inputs;
    size_t first, count;
} token_run;

/* The tile that starts at `row`. The first few rounds of tokens each fetch a share of the `next`.
 */
static void multiply_rows(const mw_product *product, size_t row, token_run run,
                          const uint8_t *next) {
    const mw_matrix *matrix = product->weights;
    size_t rows = MW_MIN(matrix->rows - row, TILE_ROWS);
    size_t rounds = MW_MIN(mw_round_up(run.count, TILE_TOKENS) / TILE_TOKENS, FETCHING_ROUNDS);
    size_t part = packed_block_bytes(matrix->type) / STREAMS, steps = steps_a_block(matrix->type);
    read_ahead ahead = {next, 0, matrix->blocks * part, part / (steps * rounds) + 1};
    float padded[TILE_TOKENS][TILE_ROWS];
    for (size_t done = 0, tokens; done < run.count; done += tokens) {
        float *outputs = product->outputs + (run.first + done) * matrix->rows + row;
        tile_job job = {tile_of(matrix, row),
                        run.inputs + done * matrix->blocks * INPUT_BLOCK_BYTES,
                        matrix->blocks,
                        rows < TILE_ROWS ? *padded : outputs,
                        rows < TILE_ROWS ? TILE_ROWS : matrix->rows,
                        ahead};
        tokens = MW_MIN(run.count - done, TILE_TOKENS);
        job.ahead.start = done < rounds * TILE_TOKENS ? next : NULL;
        multiply_tile(&job, matrix->type, tokens);
        ahead.offset += matrix->blocks * steps * ahead.step;
        for (size_t t = 0; rows < TILE_ROWS && t < tokens; t++)
            memcpy(outputs + t * matrix->rows, padded[t], rows * sizeof(float));
    }
}

static void round_inputs(const mw_product *product, size_t first, size_t count, uint8_t *rounded) {
    size_t blocks = product->weights->blocks;
    for (size_t token = 0; token < count; token++) {
        const float *inputs = product->inputs + (first + token) * product->input_stride;
        for (size_t b = 0; b < blocks; b++)
            round_block(inputs + b * MW_QUANT_BLOCK, product->weights->type,
                        rounded +
                            (token / TILE_TOKENS * blocks + b) * TILE_TOKENS * INPUT_BLOCK_BYTES,
                        token % TILE_TOKENS);
    }
}

/* Where a member of a team begins. */
static size_t first_row(const mw_matrix *matrix, size_t member, size_t members) {
    return share(mw_round_up(matrix->rows, TILE_ROWS) / TILE_ROWS, member, members) * TILE_ROWS;
}

/* With no barrier, each thread must round the inputs that it uses. So many tokens are shared out
 * among teams of threads, and a team shares out the rows. */
static void multiply(const mw_product *product, mw_worker worker) {
    const mw_matrix *matrix = product->weights;
    size_t teams = MW_MAX(MW_MIN(product->tokens / FEWEST_SHARED_OUT, worker.count), 1);
    while (worker.count % teams)
        teams--;
    size_t members = worker.count / teams, team = worker.index / members;
    size_t member = worker.index % members, first = share(product->tokens, team, teams);
    size_t count = share(product->tokens, team + 1, teams) - first;
    size_t from = first_row(matrix, member, members), to = first_row(matrix, member + 1, members);
    uint8_t *inputs = worker.scratch;
    if (!product->rounded)
        round_inputs(product, first, count, inputs);
    for (size_t done = 0; done < count; done += TOKENS_AT_ONCE) {
        token_run run = {inputs + done * matrix->blocks * INPUT_BLOCK_BYTES, first + done,
                         MW_MIN(count - done, TOKENS_AT_ONCE)};
        const mw_matrix *next = matrix->next && done + run.count == count ? matrix->next : matrix;
        const uint8_t *after = tile_of(next, first_row(next, member, members));
        for (size_t row = from; row < to; row += TILE_ROWS)
            multiply_rows(product, row, run,
                          row + TILE_ROWS < to ? tile_of(matrix, row + TILE_ROWS) : after);
    }
}
