#include "search/race.h"

#include "search/explore.h"

/* An entry is a node, or all the covers of an opened node together. */
static size_t node_entry(size_t node) {
    return 2 * node;
}
static size_t covers_entry(size_t node) {
    return 2 * node + 1;
}

static double entry_weight(mw_search *search, size_t entry) {
    double temperature = search->work->settings->temperature;
    if (entry == covers_entry(entry / 2))
        return mw_search_tempered(search, entry / 2, temperature);
    return (search->nodes.at[entry / 2].weight + search->gain) / temperature;
}

/* One part of the node, chosen by weight, inherits its time; that may be the dead part. Every
 * other part arrives later, by an exponential time at the rate of its weight. */
static bool enter_parts(mw_race *race, mw_search *search, size_t index, double log_time,
                        mw_random random) {
    const mw_node *node = &search->nodes.at[index];
    double whole = entry_weight(search, node_entry(index)), heir = mw_uniform(&random);
    for (size_t part = 0; part <= node->child_count; part++) {
        size_t entry = part ? node_entry(node->first_child + part - 1) : covers_entry(index);
        double weight = entry_weight(search, entry), share = exp(weight - whole);
        double later = mw_log_add(log_time, log(-log(mw_uniform(&random))) - weight);
        bool inherits = heir >= 0 && heir < share;
        heir -= share;
        if (weight > -INFINITY &&
            !mw_heap_push(&race->entries, inherits ? -log_time : -later, entry))
            return false;
    }
    return true;
}

static mw_status draw_among_covers(mw_search *search, size_t index, mw_random random,
                                   mw_cover *winner) {
    const mw_node *node = &search->nodes.at[index];
    mw_candidates *list = &search->list;
    size_t count = mw_cover_count(node);
    MW_ALLOCATED(mw_candidates_reserve(list, count), search->work->error);
    double total = mw_weigh_doubles(list->loops, node->edited, count, node->best,
                                    1 / search->work->settings->temperature, list->weights);
    *winner = (mw_cover){index, mw_draw_by_weight(list->weights, count, total, &random)};
    return MW_OK;
}

mw_status mw_race_run(mw_race *race, mw_search *search, uint64_t stream, mw_cover *winner) {
    mw_error *error = search->work->error;
    if (!race->running) { /* only differences of time matter, so the root starts at 0 */
        race->entries.count = 0;
        MW_ALLOCATED(mw_heap_push(&race->entries, INFINITY, node_entry(0)), error);
        race->running = true;
    }
    while (race->entries.count) {
        mw_heap_entry first = race->entries.at[0];
        size_t node = first.item / 2;
        mw_random random = {
            mw_mix(mw_mix(stream, search->nodes.at[node].key.plain), first.item % 2), 0};
        if (first.item == covers_entry(node)) {
            race->running = false;
            return draw_among_covers(search, node, random, winner);
        }
        if (mw_search_can_open(search, node))
            MW_TRY(mw_search_open(search, node));
        mw_heap_pop(&race->entries);
        if (search->nodes.at[node].opened)
            MW_ALLOCATED(enter_parts(race, search, node, -first.key, random), error);
        else
            search->skipped = true;
    }
    return mw_search_dead_end(search);
}
