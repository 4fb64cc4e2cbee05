/* Runs every set of kernels that this CPU has on odd shapes, with threads of its own. Each result
 * must be near the one in double precision, and have the very bits that the portable set gives for
 * that token alone. Prints the sets, and a digest of all results, which is the same on every CPU.
 * It uses no test library, so that it can be built for another architecture. */
#include <pthread.h>
#include <stdio.h>

#include "kernels/kernels.h"

enum {
    MOST_THREADS = 5,
    HIDDEN = 0xFC00
};

typedef struct {
    uint64_t drawn, digest;
    MW_ARRAY(void *) owned;
} checker;

static void expect(bool holds, const char *what, const mw_cpu_kernels *set) {
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", set->name, what);
    exit(1);
}

/* Exactly so large, so that a sanitizer sees any step past the end; and filled with NaN. */
static void *allocate(checker *c, size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory || !MW_PUSH(&c->owned, memory))
        abort();
    return memset(memory, 0xFF, bytes);
}

static void free_all(checker *c) {
    while (c->owned.count)
        free(c->owned.at[--c->owned.count]);
}

static size_t below(checker *c, size_t limit) {
    return mw_mix(1, c->drawn++) % limit;
}

static float *random_floats(checker *c, size_t count, float size) {
    float *values = allocate(c, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = size * ((float)below(c, 2001) / 1000 - 1);
    return values;
}

/* Under 2 in size, and now and then subnormal. */
static uint16_t random_half(checker *c) {
    size_t exponent = below(c, 20) ? 12 + below(c, 4) : 0;
    return (uint16_t)((below(c, 1 << 16) & 0x83FF) | exponent << 10);
}

static double from_half(uint16_t half) {
    int exponent = half >> 10 & 31;
    double size = ldexp((half & 1023) + (exponent ? 1024 : 0), MW_MAX(exponent, 1) - 25);
    return half >> 15 ? -size : size;
}

static void digest(checker *c, const float *values, size_t count) {
    c->digest = mw_mix(c->digest, mw_hash_bytes((mw_text){(const char *)values, 4 * count}));
}

static bool same_bits(const void *a, const void *b, size_t floats) {
    return !memcmp(a, b, floats * sizeof(float));
}

/* ---- Threads ---- */

typedef struct {
    const mw_cpu_kernels *set;
    const mw_product *product; /* or */
    const mw_attention *attention;
    mw_worker worker;
} task;

static void *work(void *user) {
    const task *t = user;
    if (!t->product) {
        t->set->attend(t->attention, t->worker);
        return NULL;
    }
    mw_product again = *t->product;
    t->set->multiply(&again, t->worker);
    again.rounded = true;
    again.inputs = NULL;
    t->set->multiply(&again, t->worker);
    return NULL;
}

static void run(checker *c, task what, size_t count) {
    size_t bytes =
        what.product ? mw_product_scratch(what.product) : mw_attention_scratch(what.attention);
    task tasks[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < count; i++) {
        tasks[i] = what;
        tasks[i].worker = (mw_worker){i, count, allocate(c, bytes)};
        if (i && pthread_create(&threads[i], NULL, work, &tasks[i]) != 0)
            abort();
    }
    work(&tasks[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < count; i++)
        free(c->owned.at[--c->owned.count]);
}

/* ---- Products ---- */

/* The first row holds the largest weights, which would overflow a careless sum. */
static uint8_t *random_file(checker *c, mw_matrix matrix) {
    size_t size = mw_block_bytes(matrix.type);
    uint8_t *file = allocate(c, matrix.rows * matrix.blocks * size);
    for (size_t block = 0; block < matrix.rows * matrix.blocks; block++) {
        memcpy(file + block * size, &(uint16_t){random_half(c)}, 2);
        for (size_t i = 2; i < size; i++)
            file[block * size + i] = block >= matrix.blocks   ? (uint8_t)below(c, 256)
                                     : matrix.type == MW_Q4_0 ? 0xFF
                                                              : 0x80;
    }
    return file;
}

static double true_weight(mw_matrix matrix, const uint8_t *file, size_t row, size_t column) {
    const uint8_t *block = file + (row * matrix.blocks + column / 32) * mw_block_bytes(matrix.type);
    double scale = from_half((uint16_t)(block[0] | block[1] << 8));
    if (matrix.type == MW_Q8_0)
        return scale * (int8_t)block[2 + column % 32];
    return scale * ((block[2 + column % 16] >> (column % 32 / 16 * 4) & 15) - 8);
}

/* In two parts, as a large matrix is. */
static mw_matrix packed(checker *c, const mw_cpu_kernels *set, mw_matrix matrix,
                        const uint8_t *file) {
    size_t half = matrix.rows / 2 / set->tile_rows * set->tile_rows;
    float *row = allocate(c, matrix.blocks * 32 * sizeof *row);
    matrix.packed = allocate(c, mw_packed_bytes(set, &matrix));
    set->pack(&matrix, file, half, matrix.rows - half);
    set->pack(&matrix, file, 0, half);
    for (size_t r = 0; r < matrix.rows; r++) {
        set->unpack_row(&matrix, r, row);
        for (size_t i = 0; i < matrix.blocks * 32; i++)
            expect(row[i] == true_weight(matrix, file, r, i), "a weight was lost in packing", set);
    }
    return matrix;
}

/* Inputs are at most 1 in size, so rounding moves each by at most 1/254. */
static void check_against_doubles(const mw_product *p, const uint8_t *file) {
    for (size_t row = 0; row < p->weights->rows; row++) {
        double sum = 0, slack = 0;
        for (size_t i = 0; i < p->weights->blocks * 32; i++) {
            double weight = true_weight(*p->weights, file, row, i);
            sum += weight * p->inputs[i];
            slack += fabs(weight) / 250;
        }
        expect(fabs(p->outputs[row] - sum) <= slack, "a product is wrong",
               &mw_portable_cpu_kernels);
    }
}

static void check_product(checker *c, mw_matrix shape, size_t tokens) {
    const mw_cpu_kernels *set = &mw_portable_cpu_kernels;
    size_t stride = shape.blocks * 32 + 3, count = tokens * shape.rows;
    uint8_t *file = random_file(c, shape);
    float *inputs = random_floats(c, tokens * stride, 1), *alone = allocate(c, 4 * count);
    for (size_t i = 0; i < stride - 3; i++) /* the largest, zero, and next to nothing */
        inputs[i] = (float[]){-1, 0, 1e-40F}[i / 32 % 3];
    mw_matrix matrix = packed(c, set, shape, file);
    for (size_t t = 0; t < tokens; t++) {
        mw_product one = {&matrix, inputs + t * stride, alone + t * shape.rows, 1, stride, false};
        run(c, (task){set, .product = &one}, 1);
        check_against_doubles(&one, file);
    }
    digest(c, alone, count);
    for (size_t i = 0; (set = mw_cpu_kernels_at(i)); i++) {
        matrix = packed(c, set, shape, file);
        for (size_t threads = 1; threads <= MOST_THREADS; threads += threads < 4 ? threads : 1) {
            mw_product all = {&matrix, inputs, allocate(c, 4 * count), tokens, stride, false};
            run(c, (task){set, .product = &all}, threads);
            expect(same_bits(all.outputs, alone, count), "a product has other bits", set);
        }
    }
    free_all(c);
}

/* ---- Attention ---- */

/* Tokens are numbered as they were written. Each sees itself and its ancestors. */
typedef struct {
    size_t old, fresh, cache_cells; /* tokens before the pass, and in it */
    size_t *parents;                /* SIZE_MAX starts a document */
    int64_t *cells;
    int32_t *columns;
    uint16_t *masks;
    mw_write_order order;
} forest;

/* Three documents with branches, in cells that have all been used before, in no order. */
static void grow_forest(checker *c, forest *f) {
    size_t count = f->old + f->fresh;
    f->cache_cells = count + 9;
    f->parents = allocate(c, count * sizeof *f->parents);
    f->cells = allocate(c, f->cache_cells * sizeof *f->cells);
    for (size_t i = 0; i < f->cache_cells; i++) {
        size_t other = below(c, i + 1);
        f->cells[i] = f->cells[other];
        f->cells[other] = (int64_t)i;
    }
    for (size_t i = 0; i < count; i++)
        if (i == f->old / 2 || i == f->old + f->fresh / 2)
            f->parents[i] = SIZE_MAX;
        else if (i)
            f->parents[i] = below(c, i < f->old ? 200 : 40) ? i - 1 : below(c, i);
    if (!mw_write_order_init(&f->order, f->cache_cells))
        abort();
    for (size_t cell = 0; cell < f->cache_cells; cell++)
        mw_write_order_add(&f->order, &(int64_t){(int64_t)cell}, 1);
    mw_write_order_add(&f->order, f->cells, f->old);
    mw_write_order_add(&f->order, f->cells + f->old, f->fresh);
}

/* With an odd number of tokens, the columns list the cells backwards. */
static void make_masks(checker *c, forest *f) {
    size_t width = f->cache_cells;
    f->masks = allocate(c, f->fresh * width * sizeof *f->masks);
    f->columns = f->fresh % 2 ? allocate(c, width * sizeof *f->columns) : NULL;
    for (size_t i = 0; i < f->fresh * width; i++)
        f->masks[i] = HIDDEN;
    for (size_t i = 0; f->columns && i < width; i++)
        f->columns[i] = (int32_t)(width - 1 - i);
    for (size_t t = 0; t < f->fresh; t++)
        for (size_t seen = f->old + t; seen != SIZE_MAX; seen = f->parents[seen])
            f->masks[t * width +
                     (size_t)(f->columns ? f->columns[f->cells[seen]] : f->cells[seen])] = 0;
}

static mw_token_view view_of(const void *user, size_t token) {
    const forest *f = user;
    return (mw_token_view){f->masks + token * f->cache_cells, f->columns, f->cache_cells};
}

/* Cells that no token holds are NaN. */
static mw_heads random_cache(checker *c, const forest *f, const mw_attention *a) {
    size_t stride = a->key_heads * a->head_size;
    uint16_t *cache = allocate(c, f->cache_cells * stride * sizeof *cache);
    for (size_t token = 0; token < f->old + f->fresh; token++)
        for (size_t i = 0; i < stride; i++)
            cache[(size_t)f->cells[token] * stride + i] = random_half(c);
    return (mw_heads){cache, stride, a->head_size};
}

static double cached(mw_heads cache, int64_t cell, size_t head, size_t d) {
    size_t at = (size_t)cell * cache.stride + head * cache.head_stride + d;
    return from_half(((const uint16_t *)cache.data)[at]);
}

/* The bound is some hundred roundings of a float. Among 300 keys, a lost one gives 3e-3. */
static void check_head(const mw_attention *a, const forest *f, size_t token, size_t head) {
    const float *query = (const float *)a->queries.data + head * a->queries.head_stride;
    size_t key_head = head / (a->heads / a->key_heads);
    double sums[MW_LARGEST_HEAD] = {0}, total = 0;
    for (size_t seen = token; seen != SIZE_MAX; seen = f->parents[seen]) {
        double score = 0;
        for (size_t d = 0; d < a->head_size; d++)
            score += query[d] * cached(a->keys, f->cells[seen], key_head, d);
        double weight = exp(score * a->scale);
        total += weight;
        for (size_t d = 0; d < a->head_size; d++)
            sums[d] += weight * cached(a->values, f->cells[seen], key_head, d);
    }
    for (size_t d = 0; d < a->head_size; d++)
        expect(fabs(a->outputs[head * a->head_size + d] - sums[d] / total) < 5e-4,
               "attention is wrong", &mw_portable_cpu_kernels);
}

/* The token's keys are listed from the tree, so this shares nothing with mw_group_keys. */
static void attend_alone(checker *c, mw_attention a, const forest *f, size_t token) {
    size_t depth = 0;
    for (size_t seen = token; seen != SIZE_MAX; seen = f->parents[seen])
        depth++;
    size_t keys = mw_round_up(depth, MW_KEY_BLOCK);
    mw_key_groups groups = {.list = {&(mw_key_group){.tokens = 1, .keys = keys}, 1, 1},
                            .cells.at = allocate(c, 4 * keys),
                            .viewers.at = allocate(c, 4 * keys),
                            .most_keys = keys};
    for (size_t key = keys, seen = token; key-- > 0; seen = key < depth ? f->parents[seen] : seen) {
        groups.cells.at[key] = (int32_t)f->cells[seen];
        groups.viewers.at[key] = key < depth;
    }
    a.groups = &groups;
    a.queries.data = (const float *)a.queries.data + (token - f->old) * a.queries.stride;
    a.outputs += (token - f->old) * a.heads * a.head_size;
    run(c, (task){&mw_portable_cpu_kernels, .attention = &a}, 1);
    check_head(&a, f, token, token % a.heads);
}

static void check_attention(checker *c, mw_attention a, forest f) {
    size_t width = a.heads * a.head_size, count = f.fresh * width;
    mw_key_groups groups = {0};
    grow_forest(c, &f);
    make_masks(c, &f);
    a.queries = (mw_heads){random_floats(c, f.fresh * (width + 5), 1), width + 5, a.head_size};
    a.keys = random_cache(c, &f, &a);
    a.values = random_cache(c, &f, &a);
    float *alone = a.outputs = allocate(c, 4 * count);
    for (size_t token = f.old; token < f.old + f.fresh; token++)
        attend_alone(c, a, &f, token);
    digest(c, alone, count);
    if (!mw_group_keys(&groups, &f.order, f.fresh, view_of, &f))
        abort();
    a.groups = &groups;
    const mw_cpu_kernels *set = &mw_portable_cpu_kernels;
    expect(groups.list.count <= f.fresh / 4 + 2, "tokens do not share their keys", set);
    for (size_t i = 0; (set = mw_cpu_kernels_at(i)); i++)
        for (size_t threads = 1; threads <= MOST_THREADS; threads += 2) {
            a.outputs = allocate(c, 4 * count);
            run(c, (task){set, .attention = &a}, threads);
            expect(same_bits(a.outputs, alone, count), "attention has other bits", set);
        }
    mw_key_groups_release(&groups);
    mw_write_order_release(&f.order);
    free_all(c);
}

int main(void) {
    static const size_t products[][3] = {{1, 1, 1},  {7, 3, 2},  {32, 1, 3},   {33, 5, 4},
                                         {95, 2, 5}, {64, 9, 7}, {131, 3, 13}, {37, 2, 211}};
    static const size_t attentions[][5] = {{1, 1, 64, 0, 1},    {9, 3, 64, 300, 1},
                                           {4, 4, 128, 63, 2},  {7, 1, 64, 1, 70},
                                           {6, 2, 128, 190, 7}, {3, 1, 64, 129, 37}};
    checker c = {0};
    for (size_t i = 0; i < 2 * MW_COUNT(products); i++) {
        const size_t *size = products[i / 2];
        check_product(&c, (mw_matrix){i % 2 ? MW_Q4_0 : MW_Q8_0, size[0], .blocks = size[1]},
                      size[2]);
    }
    for (size_t i = 0; i < 2 * MW_COUNT(attentions); i++) {
        const size_t *size = attentions[i / 2];
        mw_attention shape = {.heads = size[0], .key_heads = size[1], .head_size = size[2]};
        shape.scale = i % 2 ? 12 : 0.125F; /* the first would overflow a float's exponent */
        check_attention(&c, shape, (forest){.old = size[3], .fresh = size[4]});
    }
    for (size_t i = 0; mw_cpu_kernels_at(i); i++)
        printf("%s%s", i ? "," : "", mw_cpu_kernels_at(i)->name);
    printf(" %016llx\n", (unsigned long long)c.digest);
    free(c.owned.at);
    return 0;
}
