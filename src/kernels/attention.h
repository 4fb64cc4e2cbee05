/* output = sum of w * value / sum of w, with w = exp(scale * query . key), for any instruction set:
 * see vectors.h.
 *
 * A row is one head of one token. All rows of a group that share a key head read each block of
 * keys once. A score sums along the head, and an output along the keys, each in one lane. A weight
 * is a whole number, so a hidden key adds exactly nothing and the weights' sum has no rounding. */

enum {
    SUM_WIDTH = SUM_VECTORS * LANES,
    WEIGHT_BITS = 24, /* the largest weight is 2^24, so a block's sum fits in a word */
    HALVES_A_LINE = 32,
    BLOCK_LINES = MW_KEY_BLOCK * MW_LARGEST_HEAD / HALVES_A_LINE
};

/* Rows that are scored together, and their scratch memory. */
typedef struct {
    const mw_attention *attention;
    const mw_key_group *group;
    const int32_t *cells;
    const uint32_t *viewers;
    size_t key_head, key_heads; /* the first, and how many; they lie side by side in a cell */
    size_t first, each, count;  /* of a key head's rows; how many for each; and for all */
    float *block;               /* of keys or values, as floats */
    float *queries, *sums;      /* by row */
    float *tops;                /* by row, the highest score in each lane */
    float *scores;              /* by block of keys, and then by row */
} row_set;

/* ---- Small products of floats ---- */

/* out[rows][width] (+)= left[rows][depth] * right[depth][width] */
typedef struct {
    const float *left, *right;
    float *out;
    size_t depth, width;
    bool adds;
    const void *const *lines; /* `depth` of them, to be fetched meanwhile */
} float_product;

INLINE void multiply_some_floats(const float_product *p, size_t row, size_t column, size_t rows,
                                 size_t vectors, bool fetches) {
    const float *left = p->left + row * p->depth, *right = p->right + column;
    float *out = p->out + row * p->width + column;
    vf sums[SUM_ROWS][SUM_VECTORS];
    EACH (r, rows)
        EACH (v, vectors)
            sums[r][v] = p->adds ? *(vf *)(out + r * p->width + v * LANES) : splat(0);
    _Pragma("GCC unroll 2") for (size_t k = 0; k < p->depth; k++, right += p->width) {
        if (fetches)
            prefetch(p->lines[k], 0);
        EACH (r, rows)
            EACH (v, vectors)
                sums[r][v] = multiply_add(splat(left[r * p->depth + k]),
                                          *(const vf *)(right + v * LANES), sums[r][v]);
    }
    EACH (r, rows)
        EACH (v, vectors)
            *(vf *)(out + r * p->width + v * LANES) = sums[r][v];
}

/* The last rows, which may be fewer, go first and do the fetching. */
INLINE void multiply_columns(const float_product *p, size_t column, size_t rows, size_t vectors) {
    size_t last = (rows - 1) / SUM_ROWS * SUM_ROWS;
    EACH (fewer, SUM_ROWS)
        if (rows - last == SUM_ROWS - fewer)
            multiply_some_floats(p, last, column, SUM_ROWS - fewer, vectors, true);
    for (size_t row = 0; row < last; row += SUM_ROWS)
        multiply_some_floats(p, row, column, SUM_ROWS, vectors, false);
}

static void multiply_floats(float_product p, size_t rows) {
    size_t column = 0;
    for (; column + SUM_WIDTH <= p.width; column += SUM_WIDTH)
        multiply_columns(&p, column, rows, SUM_VECTORS);
    if ((int)SUM_WIDTH > MW_HEAD_STEP && column < p.width)
        multiply_columns(&p, column, rows, SUM_VECTORS / 2);
}

/* ---- Reading the cache ---- */

INLINE const uint16_t *head_of(const row_set *s, const mw_heads *cache, size_t key, size_t head) {
    return (const uint16_t *)cache->data + (size_t)s->cells[key] * cache->stride +
           (s->key_head + head) * cache->head_stride;
}

/* Cells may lie anywhere, so the CPU cannot guess them. This lists one head's share of the cache
 * lines of the block after `first`; the values follow the last keys. They come in the order of
 * their addresses, in a few streams, since memory is slow to give a little of many pages. Reading a
 * block fetches the first half of them, and multiplying it the second, so that memory never rests.
 */
static void list_next_lines(const row_set *s, const mw_heads *cache, size_t first, size_t head,
                            const void **lines) {
    const size_t streams = 4, keys = MW_KEY_BLOCK / streams;
    size_t next = first + MW_KEY_BLOCK < s->group->keys ? first + MW_KEY_BLOCK : 0;
    size_t share = keys * s->attention->head_size / HALVES_A_LINE;
    size_t of_a_key = s->key_heads * s->attention->head_size / HALVES_A_LINE;
    if (!next)
        cache = &s->attention->values;
    for (size_t stream = 0; stream < streams; stream++) {
        size_t key = next + stream * keys + head * share / of_a_key, line = head * share % of_a_key;
        for (size_t done = 0; done < share; key++, line = 0) {
            const uint16_t *start = head_of(s, cache, key, 0);
            for (; line < of_a_key && done < share; line++)
                lines[done++ * streams + stream] = start + line * HALVES_A_LINE;
        }
    }
}

/* Transposed, so that each lane is one key. */
static void read_keys(const row_set *s, size_t first, size_t head, const void *const *lines) {
    size_t read = 0;
    for (size_t key = 0; key < MW_KEY_BLOCK; key += LANES) {
        const uint16_t *heads[LANES];
        EACH (i, LANES)
            heads[i] = head_of(s, &s->attention->keys, first + key + i, head);
        for (size_t d = 0; d < s->attention->head_size; d += LANES) {
            vf square[LANES];
            EACH (i, LANES)
                square[i] = widen(heads[i] + d);
            for (read += (size_t)LANES * LANES; read >= MW_KEY_BLOCK; read -= MW_KEY_BLOCK)
                prefetch(*lines++, 0);
            transpose(square);
            EACH (i, LANES)
                *(vf *)(s->block + (d + i) * MW_KEY_BLOCK + key) = square[i];
        }
    }
}

static void read_values(const row_set *s, size_t first, size_t head, const void *const *lines) {
    size_t size = s->attention->head_size, each = size / HALVES_A_LINE - 1;
    for (size_t key = 0; key < MW_KEY_BLOCK; key++) {
        const uint16_t *values = head_of(s, &s->attention->values, first + key, head);
        for (size_t i = 0; i < each; i++)
            prefetch(*lines++, 0);
        for (size_t d = 0; d < size; d += LANES)
            *(vf *)(s->block + key * size + d) = widen(values + d);
    }
}

/* ---- Softmax ---- */

/* 2^(x + WEIGHT_BITS) for x <= 0, to the nearest whole number. Adding `shifter` leaves the whole
 * part of the exponent in the low bits. The polynomial is within 4e-6 of 2^f for |f| <= 1/2. */
INLINE vi weight_of(vf x) {
    const float shifter = 0x1.8p23F + WEIGHT_BITS;
    x = larger(x, splat(-2 * WEIGHT_BITS));
    vf whole = x + shifter, f = x - (whole - shifter);
    vf power = multiply_add(splat(0.00957010F), f, splat(0.05591785F));
    power = multiply_add(power, f, splat(0.24024744F));
    power = multiply_add(power, f, splat(0.69312178F));
    power = multiply_add(power, f, splat(0.99999925F));
    return to_nearest(from_bits(bits_of(power) + (bits_of(whole) << 23)));
}

/* Turns a block of one row's scores into weights, and returns their sum. */
INLINE uint32_t weigh_block(float *scores, float top) {
    vi sum = splat_word(0);
    for (size_t key = 0; key < MW_KEY_BLOCK; key += LANES) {
        vi weights = weight_of(*(vf *)(scores + key) - top);
        *(vf *)(scores + key) = to_float(weights);
        sum += weights;
    }
    return word_sum(sum);
}

INLINE void mask_block(float *scores, const uint32_t *viewers, size_t token, vf *top) {
    vf highest = *top;
    for (size_t key = 0; key < MW_KEY_BLOCK; key += LANES) {
        vf seen = hide_unless(*(const vi *)(viewers + key) & 1U << token, *(vf *)(scores + key));
        *(vf *)(scores + key) = seen;
        highest = larger(highest, seen);
    }
    *top = highest;
}

/* ---- One set of rows ---- */

INLINE size_t heads_a_key(const mw_attention *a) {
    return a->heads / a->key_heads;
}

/* Counted from the group's first. */
INLINE size_t token_of(const row_set *s, size_t row) {
    return (s->first + row % s->each) / heads_a_key(s->attention);
}

INLINE size_t query_head_of(const row_set *s, size_t row) {
    size_t heads = heads_a_key(s->attention);
    return (s->key_head + row / s->each) * heads + (s->first + row % s->each) % heads;
}

/* Scaled so that scores come out as powers of two. */
static void read_queries(const row_set *s) {
    const mw_attention *a = s->attention;
    const float factor = a->scale * 1.44269504F;
    for (size_t row = 0; row < s->count; row++) {
        const float *query = (const float *)a->queries.data +
                             (s->group->first_token + token_of(s, row)) * a->queries.stride +
                             query_head_of(s, row) * a->queries.head_stride;
        for (size_t d = 0; d < a->head_size; d += LANES)
            *(vf *)(s->queries + row * a->head_size + d) = *(const vf *)(query + d) * factor;
    }
}

static void score_block(const row_set *s, size_t first, size_t head) {
    size_t size = s->attention->head_size, row = head * s->each;
    const void *lines[BLOCK_LINES];
    list_next_lines(s, &s->attention->keys, first, head, lines);
    read_keys(s, first, head, lines);
    multiply_floats((float_product){s->queries + row * size, s->block,
                                    s->scores + first * s->count + row * MW_KEY_BLOCK, size,
                                    MW_KEY_BLOCK, false, lines + size},
                    s->each);
}

static void score_keys(const row_set *s, float *tops) {
    size_t tokens[MW_ATTENTION_ROWS];
    for (size_t row = 0; row < s->count; row++) {
        tokens[row] = token_of(s, row);
        *(vf *)(s->tops + row * LANES) = splat(-INFINITY);
    }
    for (size_t first = 0; first < s->group->keys; first += MW_KEY_BLOCK) {
        float *scores = s->scores + first * s->count;
        for (size_t head = 0; head < s->key_heads; head++)
            score_block(s, first, head);
        for (size_t row = 0; row < s->count; row++)
            mask_block(scores + row * MW_KEY_BLOCK, s->viewers + first, tokens[row],
                       (vf *)(s->tops + row * LANES));
    }
    for (size_t row = 0; row < s->count; row++) {
        tops[row] = -INFINITY;
        EACH (lane, LANES)
            tops[row] = MW_MAX(tops[row], s->tops[row * LANES + lane]);
    }
}

static void sum_block(const row_set *s, size_t first, size_t head) {
    size_t size = s->attention->head_size, row = head * s->each;
    const void *lines[BLOCK_LINES];
    list_next_lines(s, &s->attention->values, first, head, lines);
    read_values(s, first, head, lines);
    multiply_floats((float_product){s->scores + first * s->count + row * MW_KEY_BLOCK, s->block,
                                    s->sums + row * size, MW_KEY_BLOCK, size, first > 0,
                                    lines + 2 * size - MW_KEY_BLOCK},
                    s->each);
}

static void sum_values(const row_set *s, const float *tops, uint64_t *totals) {
    for (size_t first = 0; first < s->group->keys; first += MW_KEY_BLOCK) {
        for (size_t row = 0; row < s->count; row++)
            totals[row] +=
                weigh_block(s->scores + first * s->count + row * MW_KEY_BLOCK, tops[row]);
        for (size_t head = 0; head < s->key_heads; head++)
            sum_block(s, first, head);
    }
}

static void attend_rows(const row_set *s) {
    const mw_attention *a = s->attention;
    float tops[MW_ATTENTION_ROWS];
    uint64_t totals[MW_ATTENTION_ROWS] = {0};
    read_queries(s);
    score_keys(s, tops);
    sum_values(s, tops, totals);
    for (size_t row = 0; row < s->count; row++) {
        size_t head = (s->group->first_token + token_of(s, row)) * a->heads + query_head_of(s, row);
        float factor = 1 / (float)totals[row];
        for (size_t d = 0; d < a->head_size; d += LANES)
            *(vf *)(a->outputs + head * a->head_size + d) =
                *(vf *)(s->sums + row * a->head_size + d) * factor;
    }
}

/* ---- Sharing out ---- */

static row_set lay_out_scratch(const mw_attention *attention, float *scratch) {
    row_set s = {.attention = attention};
    s.block = scratch;
    s.queries = s.block + MW_KEY_BLOCK * attention->head_size;
    s.sums = s.queries + MW_ATTENTION_ROWS * attention->head_size;
    s.tops = s.sums + MW_ATTENTION_ROWS * attention->head_size;
    s.scores = s.tops + (size_t)MW_ATTENTION_ROWS * LANES;
    return s;
}

/* How many of `rows` begin before `mark`, if each costs `keys` and the first begins at `start`. */
static size_t rows_before(size_t mark, size_t start, size_t keys, size_t rows) {
    return mark <= start ? 0 : MW_MIN(mw_round_up(mark - start, keys) / keys, rows);
}

/* A group's rows are counted by key head. A set has whole key heads, or some rows of one. */
static void attend_group(row_set s, size_t from, size_t to) {
    size_t rows = s.group->tokens * heads_a_key(s.attention);
    s.cells = s.attention->groups->cells.at + s.group->first_key;
    s.viewers = s.attention->groups->viewers.at + s.group->first_key;
    for (size_t at = from; at < to; at += s.count) {
        size_t most = MW_MIN(to - at, (size_t)MW_ATTENTION_ROWS);
        s.key_head = at / rows;
        s.first = at % rows;
        s.each = MW_MIN(rows - s.first, most);
        s.key_heads = s.each == rows ? most / rows : 1;
        s.count = s.key_heads * s.each;
        attend_rows(&s);
    }
}

/* A row costs as much as it has keys. Each thread takes a run of rows, of an equal cost. */
static void attend(const mw_attention *attention, mw_worker worker) {
    const mw_key_groups *groups = attention->groups;
    const mw_key_group *end = groups->list.at + groups->list.count;
    size_t cost = 0, start = 0;
    for (const mw_key_group *group = groups->list.at; group < end; group++)
        cost += group->keys * group->tokens * attention->heads;
    size_t from = share(cost, worker.index, worker.count);
    size_t to = share(cost, worker.index + 1, worker.count);
    row_set s = lay_out_scratch(attention, worker.scratch);
    for (s.group = groups->list.at; s.group < end; s.group++) {
        size_t rows = s.group->tokens * attention->heads, keys = s.group->keys;
        attend_group(s, rows_before(from, start, keys, rows), rows_before(to, start, keys, rows));
        start += rows * keys;
    }
}
