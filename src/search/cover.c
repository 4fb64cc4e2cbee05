#include "search/cover.h"

#include "sample/infill.h"
#include "search/explore.h"

/* After this many, the kept set is so small that finding all of it is quicker. */
enum {
    MAX_REJECTIONS = 64
};

static bool can_race(const mw_settings *settings) {
    return !mw_is_greedy(settings) && settings->temperature <= 1 && !mw_needs_whole_list(settings);
}

mw_need mw_cover_draw_need(const mw_settings *settings, uint64_t stream) {
    if (mw_wants_weights(settings) || mw_has_edits(settings, 0) || mw_has_phrases(settings) ||
        mw_rule_count(settings))
        return (mw_need){.ask = MW_ASK_EACH};
    if (mw_takes_best(settings))
        return (mw_need){.ask = MW_ASK_TOP, .top = 1};
    if (can_race(settings) && settings->top_k)
        return (mw_need){.ask = MW_ASK_TOP, .top = (size_t)settings->top_k};
    if (can_race(settings) && settings->temperature == 1 && !mw_has_cutoffs(settings))
        return (mw_need){.ask = MW_ASK_DRAW, .seed = stream};
    return (mw_need){.ask = MW_ASK_EACH};
}

static size_t node_with_best_cover(const mw_search *search) {
    size_t best = MW_NO_NODE;
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        if (node->opened &&
            node->best > (best == MW_NO_NODE ? -INFINITY : search->nodes.at[best].best))
            best = i;
    }
    return best;
}

/* Stops exactly: once no unopened node outweighs the best cover. */
static mw_status choose_best(mw_search *search, mw_cover *cover) {
    for (;;) {
        cover->node = node_with_best_cover(search);
        double level = cover->node == MW_NO_NODE
                           ? -INFINITY
                           : search->nodes.at[cover->node].best - search->gain;
        size_t rival = mw_search_heaviest(search, level);
        if (rival == MW_NO_NODE || search->nodes.at[rival].weight <= level)
            break;
        MW_TRY(mw_search_open(search, rival));
    }
    if (cover->node == MW_NO_NODE)
        return mw_search_dead_end(search);
    const mw_node *node = &search->nodes.at[cover->node];
    for (cover->index = 0; node->edited[cover->index] < node->best;)
        cover->index++;
    return MW_OK;
}

static mw_piece cover_text(const void *context, int32_t id) {
    const mw_search *search = context;
    mw_cover cover = mw_search_listed(search, id);
    mw_piece piece = search->work->vocab->pieces[mw_cover_token(search, cover)];
    uint32_t typed = (uint32_t)mw_typed_after(search, cover.node);
    return (mw_piece){piece.bytes + typed, piece.length - typed, piece.kind};
}

/* Searches to a tolerance, and treats the covers found as a row. */
static mw_status choose_from_list(mw_cover_draw *draw, mw_search *search, double tolerance,
                                  uint64_t stream) {
    const mw_settings *settings = search->work->settings;
    mw_candidates *list = &search->list;
    MW_TRY(mw_search_explore(search, tolerance * exp(-search->gain)));
    MW_TRY(mw_search_list(search, true));
    if (!list->count) { /* all that were found are banned; others may not be */
        MW_TRY(mw_search_explore(search, 0));
        MW_TRY(mw_search_list(search, true));
    }
    if (!list->count)
        return mw_search_dead_end(search);
    draw->approximate = mw_search_totals(search).unopened > -INFINITY;
    draw->cover.node = MW_NO_NODE;
    mw_candidates_cut(list, settings);
    if (settings->infill && !mw_infill_cut(list, cover_text, search))
        return MW_OK;
    stream = mw_mix(stream, search->nodes.at[0].key.plain);
    draw->cover =
        mw_search_listed(search, mw_candidates_draw(list, settings, &(mw_random){stream, 0}));
    return MW_OK;
}

static mw_status choose_by_race(mw_cover_draw *draw, mw_search *search, uint64_t stream) {
    for (; draw->rejections < MAX_REJECTIONS; draw->rejections++) {
        if (!draw->judging)
            MW_TRY(
                mw_race_run(&draw->race, search, mw_mix(stream, draw->rejections), &draw->cover));
        draw->judging = true;
        bool kept = true;
        if (mw_has_cutoffs(search->work->settings))
            MW_TRY(mw_cover_is_kept(search, draw->cover, &kept));
        draw->judging = false;
        if (kept)
            return MW_OK;
    }
    return choose_from_list(draw, search, 0, mw_mix(stream, MAX_REJECTIONS));
}

mw_status mw_draw_cover(mw_cover_draw *draw, mw_search *search, uint64_t stream) {
    const mw_settings *settings = search->work->settings;
    if (mw_takes_best(settings))
        return choose_best(search, &draw->cover);
    if (!can_race(settings) || draw->raised || search->is_closed)
        return choose_from_list(draw, search, settings->tolerance, stream);
    MW_TRY(choose_by_race(draw, search, stream));
    draw->rejections = 0;
    return MW_OK;
}

void mw_cover_draw_release(mw_cover_draw *draw) {
    free(draw->race.entries.at);
    *draw = (mw_cover_draw){0};
}
