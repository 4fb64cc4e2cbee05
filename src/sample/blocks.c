#include "sample/blocks.h"

#include <float.h>

enum {
    MAX_REJECTIONS = 64
};

bool mw_blocks_init(mw_blocks *blocks, const mw_row_loops *loops, size_t size) {
    size_t count = (size + MW_BLOCK - 1) / MW_BLOCK, groups = (count + MW_BLOCK - 1) / MW_BLOCK;
    *blocks = (mw_blocks){.loops = loops,
                          .whole = size / MW_BLOCK,
                          .count = count,
                          .groups = groups,
                          .maxima = malloc(groups * MW_BLOCK * sizeof(float)),
                          .bounds = malloc(groups * MW_BLOCK * sizeof(float)),
                          .group_maxima = malloc(groups * sizeof(float)),
                          .group_bounds = malloc(groups * sizeof(double)),
                          .exact = malloc(groups * sizeof(uint64_t))};
    for (size_t i = 0; i < MW_BLOCK; i++)
        blocks->last[i] = -INFINITY;
    for (size_t i = 0; blocks->maxima && i < groups * MW_BLOCK; i++)
        blocks->maxima[i] = -INFINITY;
    return blocks->maxima && blocks->bounds && blocks->group_maxima && blocks->group_bounds &&
           blocks->exact;
}

void mw_blocks_release(mw_blocks *blocks) {
    free(blocks->maxima);
    free(blocks->bounds);
    free(blocks->group_maxima);
    free(blocks->group_bounds);
    free(blocks->exact);
}

static const float *block_at(const mw_blocks *blocks, size_t block) {
    return block < blocks->whole ? blocks->row + block * MW_BLOCK : blocks->last;
}

static size_t lowest_bit(uint64_t mask) {
    return (size_t)__builtin_ctzll(mask);
}

/* The builtin is a slow library call where the instruction cannot be assumed. */
static size_t count_bits(uint64_t mask) {
    mask -= mask >> 1 & 0x5555555555555555;
    mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333);
    return (size_t)(((mask + (mask >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
}

/* The blocks of a group that hold a logit at or over the floor. */
static uint64_t blocks_reaching(const mw_blocks *blocks, size_t group, float floor) {
    if (blocks->group_maxima[group] < floor)
        return 0;
    return blocks->loops->at_least(blocks->maxima + group * MW_BLOCK, floor);
}

void mw_blocks_scan(mw_blocks *blocks, const float *row, size_t size) {
    const mw_row_loops *loops = blocks->loops;
    blocks->row = row;
    loops->maxima(row, blocks->whole, blocks->maxima);
    if (blocks->whole < blocks->count) {
        memcpy(blocks->last, row + blocks->whole * MW_BLOCK, size % MW_BLOCK * sizeof *row);
        loops->maxima(blocks->last, 1, blocks->maxima + blocks->whole);
    }
    loops->maxima(blocks->maxima, blocks->groups, blocks->group_maxima);
    float top = -INFINITY;
    for (size_t group = 0; group < blocks->groups; group++)
        top = MW_MAX(top, blocks->group_maxima[group]);
    blocks->top = top;
}

mw_token mw_blocks_argmax(const mw_blocks *blocks) {
    size_t group = 0;
    while (blocks->group_maxima[group] < blocks->top)
        group++;
    size_t block = group * MW_BLOCK + lowest_bit(blocks_reaching(blocks, group, blocks->top));
    uint64_t best = blocks->loops->at_least(block_at(blocks, block), blocks->top);
    return (mw_token)(block * MW_BLOCK + lowest_bit(best));
}

static size_t count_reaching(const mw_blocks *blocks, float floor) {
    size_t count = 0;
    for (size_t group = 0; group < blocks->groups; group++)
        count += count_bits(blocks_reaching(blocks, group, floor));
    return count;
}

/* A level that k blocks reach, and not many more: the top k tokens are all at or over it. */
static float floor_for_top(const mw_blocks *blocks, size_t k) {
    if (k == 0 || k > blocks->count)
        return -FLT_MAX;
    float high = blocks->top, gap = 2;
    size_t count = 0;
    while (gap < 1e6F && (count = count_reaching(blocks, blocks->top - gap)) < k) {
        high = blocks->top - gap;
        gap *= 2;
    }
    if (count < k)
        return -FLT_MAX;
    float low = blocks->top - gap;
    for (int round = 0; round < 16 && count > k + k / 4; round++) {
        float middle = low + (high - low) / 2;
        size_t reaching = count_reaching(blocks, middle);
        if (reaching < k) {
            high = middle;
        } else {
            low = middle;
            count = reaching;
        }
    }
    return low;
}

void mw_blocks_gather(const mw_blocks *blocks, size_t k, mw_candidates *list) {
    float floor = floor_for_top(blocks, k);
    list->count = 0;
    for (size_t group = 0; group < blocks->groups; group++)
        for (uint64_t left = blocks_reaching(blocks, group, floor); left; left &= left - 1) {
            size_t block = group * MW_BLOCK + lowest_bit(left);
            const float *values = block_at(blocks, block);
            for (uint64_t kept = blocks->loops->at_least(values, floor); kept; kept &= kept - 1)
                mw_candidates_add(list, (int32_t)(block * MW_BLOCK + lowest_bit(kept)),
                                  values[lowest_bit(kept)]);
        }
}

static float weigh(const mw_blocks *blocks, const float *values, float floor, float *weights) {
    return blocks->loops->weigh(values, blocks->top, blocks->scale, floor, weights);
}

static void set_bounds(mw_blocks *blocks, double temperature, float floor) {
    blocks->scale = (float)(1 / temperature);
    blocks->floor = floor;
    blocks->exact_sum = 0;
    for (size_t group = 0; group < blocks->groups; group++) {
        size_t first = group * MW_BLOCK;
        blocks->exact[group] = 0;
        blocks->group_bounds[group] =
            blocks->group_maxima[group] < floor
                ? 0
                : weigh(blocks, blocks->maxima + first, floor, blocks->bounds + first);
    }
}

static double total_bound(const mw_blocks *blocks) {
    double total = 0;
    for (size_t group = 0; group < blocks->groups; group++)
        total += blocks->group_bounds[group];
    return total;
}

/* Weighs a block's tokens, and replaces its bound by the truth. */
static void make_exact(mw_blocks *blocks, size_t block, float *weights) {
    float mean = weigh(blocks, block_at(blocks, block), blocks->floor, weights) / MW_BLOCK;
    uint64_t bit = (uint64_t)1 << block % MW_BLOCK;
    if (!(blocks->exact[block / MW_BLOCK] & bit))
        blocks->exact_sum += mean;
    blocks->exact[block / MW_BLOCK] |= bit;
    blocks->bounds[block] = mean;
}

static void sum_group(mw_blocks *blocks, size_t group) {
    float lanes[8] = {0};
    for (size_t i = 0; i < MW_BLOCK; i += 8)
        for (size_t lane = 0; lane < 8; lane++)
            lanes[lane] += blocks->bounds[group * MW_BLOCK + i + lane];
    blocks->group_bounds[group] = mw_sum_of_8(lanes);
}

/* Where 64 running weights pass the target; MW_BLOCK if they do not. */
static size_t find_in_block(const float *weights, double target) {
    size_t i = 0;
    for (float eight; i < MW_BLOCK && target >= (eight = mw_sum_of_8(weights + i)); i += 8)
        target -= eight;
    while (i < MW_BLOCK && (target -= weights[i]) >= 0)
        i++;
    return i;
}

/* Adaptive rejection: a draw that lands in a bound's slack tightens that bound and starts over. */
static size_t draw_token(mw_blocks *blocks, mw_random *random) {
    float weights[MW_BLOCK];
    for (;;) {
        size_t group =
            mw_draw_by_weight(blocks->group_bounds, blocks->groups, total_bound(blocks), random);
        size_t within = find_in_block(blocks->bounds + group * MW_BLOCK,
                                      mw_uniform(random) * blocks->group_bounds[group]);
        if (within == MW_BLOCK)
            continue;
        size_t block = group * MW_BLOCK + within;
        double target = mw_uniform(random) * blocks->bounds[block] * MW_BLOCK;
        make_exact(blocks, block, weights);
        sum_group(blocks, group);
        within = find_in_block(weights, target);
        if (within < MW_BLOCK)
            return block * MW_BLOCK + within;
    }
}

/* The weight of the tokens that rank before this one, on the scale of the bounds. */
static double weight_before(const mw_blocks *blocks, size_t token) {
    float logit = blocks->row[token], above = nextafterf(logit, INFINITY), weights[MW_BLOCK];
    double sum = 0;
    for (size_t group = 0; group < blocks->groups; group++)
        for (uint64_t left = blocks_reaching(blocks, group, logit); left; left &= left - 1) {
            size_t block = group * MW_BLOCK + lowest_bit(left);
            const float *values = block_at(blocks, block);
            sum += weigh(blocks, values, block < token / MW_BLOCK ? logit : above, weights);
        }
    const float *own = block_at(blocks, token / MW_BLOCK);
    weigh(blocks, own, logit, weights);
    for (size_t i = 0; i < token % MW_BLOCK; i++)
        sum += own[i] == logit ? weights[i] : 0;
    return sum / MW_BLOCK;
}

/* Returns whether any bound is still loose. */
static bool make_heavy_blocks_exact(mw_blocks *blocks, float level) {
    float weights[MW_BLOCK];
    for (size_t group = 0; group < blocks->groups; group++) {
        uint64_t heavy = blocks->loops->at_least(blocks->bounds + group * MW_BLOCK, level) &
                         ~blocks->exact[group];
        for (uint64_t left = heavy; left; left &= left - 1)
            make_exact(blocks, group * MW_BLOCK + lowest_bit(left), weights);
        if (heavy)
            sum_group(blocks, group);
    }
    return level > FLT_MIN;
}

/* Tightens the heaviest bounds only until the total is known well enough to tell. */
static bool in_nucleus(mw_blocks *blocks, size_t token, double p) {
    double before = weight_before(blocks, token), level = total_bound(blocks);
    for (bool loose = true; loose && before > 0;) {
        double high = total_bound(blocks);
        double low = blocks->exact_sum + (high - blocks->exact_sum) / MW_BLOCK;
        if (before < p * low || before >= p * high)
            break;
        level /= 4;
        loose = make_heavy_blocks_exact(blocks, (float)level);
    }
    return before == 0 || before < p * total_bound(blocks);
}

mw_token mw_blocks_draw(mw_blocks *blocks, const mw_settings *settings, mw_random *random) {
    double level = blocks->top + mw_cutoff_temperature(settings) * log(settings->min_p);
    float floor = (float)fmax(level, -FLT_MAX);
    if (floor < level)
        floor = nextafterf(floor, INFINITY);
    /* Top-p measures the whole row, so with it min-p has to reject as well. */
    bool nucleus = settings->top_p < 1;
    set_bounds(blocks, settings->temperature, nucleus ? -INFINITY : floor);
    for (int attempt = 0; attempt < MAX_REJECTIONS; attempt++) {
        size_t token = draw_token(blocks, random);
        if (blocks->row[token] < floor)
            continue;
        if (!nucleus || in_nucleus(blocks, token, settings->top_p))
            return (mw_token)token;
        floor = blocks->row[token]; /* whatever is lower is outside too */
    }
    return MW_NO_TOKEN;
}
