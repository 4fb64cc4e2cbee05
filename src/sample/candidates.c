#include "sample/candidates.h"

void mw_candidates_release(mw_candidates *list) {
    free(list->values);
    free(list->weights);
    free(list->ids);
    free(list->scratch);
    *list = (mw_candidates){.loops = list->loops};
}

bool mw_candidates_reserve(mw_candidates *list, size_t capacity) {
    list->count = 0;
    if (capacity <= list->capacity)
        return true;
    mw_candidates grown = {.loops = list->loops,
                           .values = malloc(capacity * sizeof *list->values),
                           .weights = malloc(capacity * sizeof *list->weights),
                           .ids = malloc(capacity * sizeof *list->ids),
                           .scratch = malloc(capacity * sizeof *list->scratch),
                           .capacity = capacity};
    bool whole = grown.values && grown.weights && grown.ids && grown.scratch;
    mw_candidates_release(whole ? list : &grown);
    if (whole)
        *list = grown;
    return whole;
}

size_t mw_candidates_best(const mw_candidates *list) {
    size_t best = 0;
    for (size_t i = 1; i < list->count; i++)
        if (list->values[i] > list->values[best])
            best = i;
    return best;
}

void mw_candidates_weigh(mw_candidates *list, double temperature) {
    list->top = list->values[mw_candidates_best(list)];
    list->total = mw_weigh_doubles(list->loops, list->values, list->count, list->top,
                                   1 / temperature, list->weights);
}

static bool ranks_before(mw_ranked a, mw_ranked b) {
    return (a.key > b.key) | ((a.key == b.key) & (a.position < b.position));
}

/* Quickselect by weight: in rank order, the entry at which the running weight reaches `target`. */
static mw_ranked crossing_entry(mw_ranked *entries, size_t count, double target) {
    for (uint64_t round = 0; count > 1; round++) {
        size_t chosen = mw_mix(count, round) % count, split = 0;
        mw_ranked pivot = entries[chosen];
        entries[chosen] = entries[--count];
        double ahead = 0;
        for (size_t i = 0; i < count; i++) { /* no branch: the comparison is a coin toss */
            mw_ranked entry = entries[i];
            bool before = ranks_before(entry, pivot);
            entries[i] = entries[split];
            entries[split] = entry;
            ahead += entry.weight * before;
            split += before;
        }
        if (split && ahead >= target) {
            count = split;
            continue;
        }
        target -= ahead + pivot.weight;
        if (target <= 0 || split == count)
            return pivot;
        entries += split;
        count -= split;
    }
    return entries[0];
}

/* Keeps the entries whose key ranks no later than `last`. */
static void keep_through(mw_candidates *list, const double *keys, mw_ranked last) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        bool keep = !ranks_before(last, (mw_ranked){keys[i], 0, i});
        list->values[kept] = list->values[i];
        list->ids[kept] = list->ids[i];
        kept += keep;
    }
    list->count = kept;
}

static void keep_at_least(mw_candidates *list, double floor) {
    keep_through(list, list->values, (mw_ranked){fmin(floor, list->top), 0, SIZE_MAX});
}

void mw_candidates_keep_top(mw_candidates *list, size_t k) {
    if (k == 0 || k >= list->count)
        return;
    for (size_t i = 0; i < list->count; i++)
        list->scratch[i] = (mw_ranked){list->values[i], 1, i};
    keep_through(list, list->values, crossing_entry(list->scratch, list->count, (double)k));
}

void mw_candidates_rank(mw_candidates *list, size_t k) {
    mw_candidates_keep_top(list, k);
    for (size_t next = 1; next < list->count; next++) {
        double value = list->values[next];
        int32_t id = list->ids[next];
        size_t i = next;
        for (; i > 0 && list->values[i - 1] < value; i--) {
            list->values[i] = list->values[i - 1];
            list->ids[i] = list->ids[i - 1];
        }
        list->values[i] = value;
        list->ids[i] = id;
    }
}

static void cut_top_p(mw_candidates *list, double p, double temperature) {
    if (p >= 1)
        return;
    mw_candidates_weigh(list, temperature);
    for (size_t i = 0; i < list->count; i++)
        list->scratch[i] = (mw_ranked){list->values[i], list->weights[i], i};
    keep_through(list, list->values, crossing_entry(list->scratch, list->count, p * list->total));
}

static void cut_min_p(mw_candidates *list, double p, double temperature) {
    if (p <= 0)
        return;
    list->top = list->values[mw_candidates_best(list)];
    keep_at_least(list, list->top + temperature * log(p));
}

/* The mean of (value - top) / temperature, which is log(total) less the entropy. */
static double mean_log_weight(const mw_candidates *list, double temperature) {
    double sum = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->weights[i] > 0)
            sum += list->weights[i] * (list->values[i] - list->top);
    return sum / temperature / list->total;
}

static void cut_typical(mw_candidates *list, double p, double temperature) {
    if (p >= 1)
        return;
    mw_candidates_weigh(list, temperature);
    double mean = mean_log_weight(list, temperature), *keys = list->weights;
    for (size_t i = 0; i < list->count; i++) {
        double key = -fabs((list->values[i] - list->top) / temperature - mean);
        list->scratch[i] = (mw_ranked){key, list->weights[i], i};
        keys[i] = key;
    }
    mw_ranked last = crossing_entry(list->scratch, list->count, p * list->total);
    last.position = SIZE_MAX; /* ties stay */
    keep_through(list, keys, last);
}

/* With `by_entropy` this is the eta cut-off, and otherwise the epsilon cut-off. */
static void cut_unlikely(mw_candidates *list, double floor, bool by_entropy, double temperature) {
    if (floor <= 0)
        return;
    mw_candidates_weigh(list, temperature);
    if (by_entropy)
        floor = fmin(floor, sqrt(floor) * exp(mean_log_weight(list, temperature)) / list->total);
    keep_at_least(list, list->top + temperature * log(floor * list->total));
}

static void cut_by_spread(mw_candidates *list, double deviations) {
    double mean = 0, variance = 0, count = (double)list->count;
    if (deviations <= 0)
        return;
    for (size_t i = 0; i < list->count; i++)
        mean += list->values[i] / count;
    for (size_t i = 0; i < list->count; i++)
        variance += (list->values[i] - mean) * (list->values[i] - mean) / count;
    list->top = list->values[mw_candidates_best(list)];
    keep_at_least(list, list->top - deviations * sqrt(variance));
}

void mw_candidates_cut(mw_candidates *list, const mw_settings *settings) {
    double temperature = mw_cutoff_temperature(settings);
    cut_by_spread(list, settings->top_n_sigma);
    mw_candidates_keep_top(list, (size_t)settings->top_k);
    if (settings->temperature_last)
        cut_typical(list, settings->typical_p, temperature);
    cut_top_p(list, settings->top_p, temperature);
    cut_min_p(list, settings->min_p, temperature);
    if (!settings->temperature_last)
        cut_typical(list, settings->typical_p, temperature);
    cut_unlikely(list, settings->epsilon_cutoff, false, temperature);
    cut_unlikely(list, settings->eta_cutoff, true, temperature);
}

/* The least of the likely entries, which XTC spares with all below it. */
static mw_ranked least_likely(mw_candidates *list, const mw_settings *settings) {
    size_t best = mw_candidates_best(list);
    mw_ranked least = {list->values[best], 0, best};
    mw_candidates_weigh(list, mw_cutoff_temperature(settings));
    for (size_t i = 0; i < list->count; i++) {
        mw_ranked entry = {list->values[i], 0, i};
        if (list->weights[i] >= settings->xtc_threshold * list->total && ranks_before(least, entry))
            least = entry;
    }
    return least;
}

static double weight_under(const mw_candidates *list, const mw_settings *settings, size_t i,
                           mw_ranked top) {
    if (ranks_before((mw_ranked){list->values[i], 0, i}, top))
        return 0;
    return mw_is_greedy(settings) ? i == top.position
                                  : exp((list->values[i] - top.key) / settings->temperature);
}

/* XTC tosses a coin, so the draw is a mixture of the list with and without its best entries. */
static void mix_in_xtc(mw_candidates *list, const mw_settings *settings) {
    size_t best = mw_candidates_best(list);
    mw_ranked tops[] = {{list->values[best], 0, best}, least_likely(list, settings)};
    double shares[] = {1 - settings->xtc_probability, settings->xtc_probability};
    memset(list->weights, 0, list->count * sizeof *list->weights);
    for (size_t side = 0; side < MW_COUNT(tops); side++) {
        double total = 0;
        for (size_t i = 0; i < list->count; i++)
            total += weight_under(list, settings, i, tops[side]);
        for (size_t i = 0; i < list->count; i++)
            list->weights[i] += shares[side] / total * weight_under(list, settings, i, tops[side]);
    }
    list->total = 1;
}

void mw_candidates_temper(mw_candidates *list, const mw_settings *settings) {
    if (mw_has_xtc(settings)) {
        mix_in_xtc(list, settings);
        return;
    }
    if (mw_is_greedy(settings))
        mw_candidates_keep_top(list, 1);
    mw_candidates_weigh(list, mw_is_greedy(settings) ? 1 : settings->temperature);
}

void mw_candidates_spread(const mw_candidates *list, const mw_settings *settings, double *logprobs,
                          size_t count) {
    double log_total = log(list->total);
    for (size_t id = 0; id < count; id++)
        logprobs[id] = -INFINITY;
    for (size_t i = 0; i < list->count; i++)
        logprobs[list->ids[i]] = mw_candidates_log_weight(list, settings, i) - log_total;
}

size_t mw_find_by_weight(const double *weights, size_t count, double target) {
    size_t i = 0;
    while (i < count && (target -= weights[i]) >= 0)
        i++;
    return i;
}

size_t mw_draw_by_weight(const double *weights, size_t count, double total, mw_random *random) {
    size_t i = count;
    while (i == count) /* rounding can leave the total a hair above the weights */
        i = mw_find_by_weight(weights, count, mw_uniform(random) * total);
    return i;
}

int32_t mw_candidates_draw(mw_candidates *list, const mw_settings *settings, mw_random *random) {
    mw_candidates_temper(list, settings);
    return list->ids[mw_draw_by_weight(list->weights, list->count, list->total, random)];
}
