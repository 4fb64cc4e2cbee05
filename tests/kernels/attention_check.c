#include "checker.h"

enum {
    HIDDEN = 0xFC00
};

static void attend(const mw_cpu_kernels *set, const void *attention, mw_worker worker) {
    set->attend(attention, worker);
}

static task task_of(const mw_attention *attention) {
    return (task){attend, attention, mw_attention_scratch(attention)};
}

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
    run(c, &mw_portable_cpu_kernels, task_of(&a), 1);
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
            run(c, set, task_of(&a), threads);
            expect(same_bits(a.outputs, alone, count), "attention has other bits", set);
        }
    mw_key_groups_release(&groups);
    mw_write_order_release(&f.order);
    free_all(c);
}

void check_attentions(checker *c) {
    /* Heads, key heads, a head's size, and tokens before the pass and in it. */
    static const size_t sizes[][5] = {{1, 1, 64, 0, 1},   {9, 3, 64, 300, 1},  {4, 4, 128, 63, 2},
                                      {7, 1, 64, 1, 70},  {6, 2, 128, 190, 7}, {3, 1, 64, 129, 37},
                                      {2, 1, 32, 140, 9}, {4, 2, 96, 70, 5},   {8, 2, 256, 130, 4},
                                      {3, 1, 480, 66, 2}, {8, 1, 512, 70, 13}};
    for (size_t i = 0; i < 2 * MW_COUNT(sizes); i++) {
        const size_t *size = sizes[i / 2];
        mw_attention shape = {.heads = size[0], .key_heads = size[1], .head_size = size[2]};
        /* The first would overflow a float's exponent. */
        shape.scale = (i % 2 ? 96.0F : 1.0F) / sqrtf((float)shape.head_size);
        check_attention(c, shape, (forest){.old = size[3], .fresh = size[4]});
    }
}
