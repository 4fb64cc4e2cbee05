#include "search/weighing.h"

#include "base/limits.h"
#include "text/utf8.h"

enum {
    FEW_OPTIONS = 2 /* with no more than these under a node, their paths are worth guessing */
};

static mw_standing standing_of(const mw_weighing *w, size_t node) {
    return w->standings.at[w->ahead.search.nodes.at[node].position];
}

/* ---- Sorting an opened node's covers ---- */

static double mass_of(const mw_search *search, size_t index, mw_range part) {
    const mw_node *node = &search->nodes.at[index];
    const double *weights = node->edited + (part.begin - node->range.begin);
    mw_logits row = {(void *)weights, part.end - part.begin, true};
    return mw_logits_mass(search->list.loops, row);
}

static mw_standing judge(const mw_weighing *w, bool ended) {
    return mw_list_judge(w->list, (mw_text){w->text.at, w->text.count}, ended);
}

static void credit(mw_weighing *w, size_t option, size_t node, mw_range part) {
    if (option != MW_NO_OPTION)
        w->found[option] = mw_log_add(w->found[option], mass_of(&w->ahead.search, node, part));
}

static mw_status add_nodes(mw_weighing *w, size_t parent, mw_range tokens, mw_standing standing) {
    mw_search *search = &w->ahead.search;
    MW_ALLOCATED(tokens.begin == tokens.end || MW_PUSH(&w->standings, standing),
                 search->work->error);
    for (size_t at = tokens.begin; at < tokens.end; at++) {
        double weight = mass_of(search, parent, (mw_range){at, at + 1});
        if (weight > -INFINITY)
            MW_TRY(mw_search_extend(search, parent, search->work->vocab->sorted[at], weight,
                                    w->standings.count - 1));
    }
    return MW_OK;
}

/* The tokens share `depth` bytes, after which the text past the cursor is `w->text`. */
static mw_status sort_tokens(mw_weighing *w, size_t node, mw_range tokens, size_t depth) {
    const mw_vocab *vocab = w->ahead.search.work->vocab;
    mw_standing standing = judge(w, false);
    if (mw_is_settled(standing)) {
        credit(w, standing.sure, node, tokens);
        return MW_OK;
    }
    mw_range group = {tokens.begin, mw_range_exact_end(vocab, tokens, depth)};
    if (depth == 0) /* tokens without bytes end the text */
        credit(w, judge(w, true).sure, node, group);
    else
        MW_TRY(add_nodes(w, node, group, standing));
    while (group.end < tokens.end) {
        unsigned char byte;
        group = mw_range_first_group(vocab, (mw_range){group.end, tokens.end}, depth, &byte);
        MW_ALLOCATED(MW_PUSH(&w->text, (char)byte), w->ahead.search.work->error);
        MW_TRY(sort_tokens(w, node, group, depth + 1));
        w->text.count--;
    }
    return MW_OK;
}

static mw_status take_in(void *goal, size_t node) {
    mw_weighing *w = goal;
    mw_search *search = &w->ahead.search;
    const mw_tokens *path = mw_search_path(search, node);
    size_t trunk = search->prompt->trunk, typed = search->nodes.at[node].offset;
    w->text.count = 0;
    MW_ALLOCATED(
        mw_append_spelling(search->work->vocab, path->at + trunk, path->count - trunk, &w->text),
        search->work->error);
    w->text.count -= typed;
    memmove(w->text.at, w->text.at + typed, w->text.count);
    MW_TRY(sort_tokens(w, node, search->nodes.at[node].range, mw_typed_after(search, node)));
    mw_search_drop_covers(search, node);
    return MW_OK;
}

/* ---- The bounds ---- */

/* Any byte on the way to an option may start a token that the settings raise. So
 *
 *     gain(state) = max over its children of: gain(a token with the child's byte) + gain(child)
 *
 * and an option's gain is at least that of the tokens that can show it to have ended. */
static void bound_gains(mw_weighing *w) {
    const mw_search *search = &w->ahead.search;
    const mw_matcher_state *trie = w->list->trie.at;
    double by_byte[257], continuing = 0;
    size_t history = search->prompt->trunk + search->prompt->tail.count + MW_MAX_STRING_BYTES;
    mw_edit_gains(search->work->settings, search->work->vocab, history, search->work->sampler->copy,
                  by_byte);
    for (size_t byte = 0; byte <= 256; byte++) {
        if (byte < 256 && mw_is_continuation((char)byte))
            continuing = fmax(continuing, by_byte[byte]);
        if (byte >= 0x80 || !mw_is_word_byte((unsigned char)byte))
            w->word_end_gain = fmax(w->word_end_gain, by_byte[byte]);
    }
    w->word_end_gain += 3 * continuing;
    for (size_t state = w->list->trie.count; state-- > 0;) {
        w->gains[state] = w->list->option_at[state] == MW_NO_OPTION ? 0 : w->word_end_gain;
        for (uint32_t child = trie[state].child; child; child = trie[child].sibling)
            w->gains[state] = fmax(w->gains[state], by_byte[trie[child].byte] + w->gains[child]);
    }
}

static double gain(const void *goal, size_t node) {
    const mw_weighing *w = goal;
    mw_standing standing = standing_of(w, node);
    return fmax(standing.grows ? w->gains[standing.state] : 0,
                standing.maybe == MW_NO_OPTION ? 0 : w->word_end_gain);
}

static void add_unopened(double *sums, size_t index, double weight) {
    if (index != MW_NO_OPTION)
        sums[index] = mw_log_add(sums[index], weight);
}

static void add_up_bounds(mw_weighing *w) {
    const mw_matcher *trie = &w->list->trie;
    w->totals.found = w->totals.unopened = -INFINITY;
    for (size_t state = 0; state < trie->count; state++)
        w->above[state] = -INFINITY;
    for (size_t option = 0; option < mw_option_count(w->list); option++) {
        w->unopened[option] = -INFINITY;
        w->totals.found = mw_log_add(w->totals.found, w->found[option] + w->lead[option]);
    }
    for (size_t i = 0; i < w->ahead.search.nodes.count; i++) {
        if (w->ahead.search.nodes.at[i].opened)
            continue;
        mw_standing standing = standing_of(w, i);
        double weight = mw_lookahead_bound(&w->ahead, i);
        w->totals.unopened = mw_log_add(w->totals.unopened, weight);
        add_unopened(w->above, standing.grows ? standing.state : MW_NO_OPTION, weight);
        add_unopened(w->unopened, standing.sure, weight);
        add_unopened(w->unopened, standing.maybe, weight);
    }
    for (size_t state = 0; state < trie->count; state++)
        for (uint32_t child = trie->at[state].child; child; child = trie->at[child].sibling) {
            add_unopened(w->unopened, w->list->option_at[child], w->above[state]);
            add_unopened(w->above, child, w->above[state]);
        }
}

/* An option is in doubt if it could overtake a ranked one before it. More weight for those ranked
 * would settle that too. */
static void rank_options(mw_weighing *w) {
    mw_heap_entry *ranked = w->ranking.at;
    size_t count = w->ranking.count = mw_option_count(w->list), top = MW_MIN(w->top, count);
    for (size_t option = 0; option < count; option++)
        ranked[option] = (mw_heap_entry){w->found[option] + w->lead[option], option};
    mw_heap_sort(&w->ranking);
    w->proven = ranked[MW_MAX(top, 1) - 1].key > -INFINITY || w->totals.unopened == -INFINITY;
    for (size_t rank = 1; top && rank < count; rank++) {
        size_t option = ranked[rank].item;
        double most = mw_log_add(w->found[option], w->unopened[option]) + w->lead[option];
        w->doubted[option] = most > ranked[MW_MIN(rank, top) - 1].key;
        w->proven &= !w->doubted[option];
    }
    for (size_t rank = 0; rank < (top ? top : count); rank++)
        w->doubted[ranked[rank].item] = w->lead[ranked[rank].item] > -INFINITY;
}

static bool is_doubted(const mw_weighing *w, size_t option) {
    return option != MW_NO_OPTION && w->doubted[option];
}

static void spread_doubt(mw_weighing *w) {
    const mw_matcher *trie = &w->list->trie;
    for (size_t state = trie->count; state-- > 0;) {
        w->leads_to_doubt[state] = false;
        for (uint32_t child = trie->at[state].child; child; child = trie->at[child].sibling)
            w->leads_to_doubt[state] |=
                w->leads_to_doubt[child] || is_doubted(w, w->list->option_at[child]);
    }
}

static bool is_weighed_enough(const mw_weighing *w) {
    double lead = -INFINITY;
    for (size_t option = 0; option < mw_option_count(w->list); option++)
        lead = fmax(lead, w->lead[option]);
    if (w->top)
        return w->proven;
    return w->totals.found > -INFINITY &&
           w->totals.unopened + lead <=
               w->totals.found + log(w->ahead.search.work->settings->tolerance);
}

/* ---- The goal ---- */

static mw_status survey(void *goal, bool *is_enough) {
    mw_weighing *w = goal;
    for (; w->surveyed < w->ahead.search.nodes.count; w->surveyed++) {
        mw_node *node = &w->ahead.search.nodes.at[w->surveyed];
        mw_range paths = mw_spellings_through(w->spellings, node);
        node->own |= paths.begin < paths.end;
    }
    add_up_bounds(w);
    rank_options(w);
    spread_doubt(w);
    *is_enough = is_weighed_enough(w);
    return MW_OK;
}

/* Own paths come first where all are wanted, since what they find sets the bar for the rest. */
static mw_help helps(const void *goal, size_t node) {
    const mw_weighing *w = goal;
    mw_standing standing = standing_of(w, node);
    if (!(standing.grows && w->leads_to_doubt[standing.state]) && !is_doubted(w, standing.sure) &&
        !is_doubted(w, standing.maybe))
        return MW_NO_HELP;
    return w->every_path && w->ahead.search.nodes.at[node].own ? MW_NEEDED : MW_MAY_HELP;
}

static mw_status guess(void *goal) {
    mw_weighing *w = goal;
    for (size_t i = 0, room = w->ahead.search.work->engine->max_rows; i < w->ahead.round.count;
         i++) {
        size_t node = w->ahead.round.at[i].item;
        mw_range paths = mw_spellings_through(w->spellings, &w->ahead.search.nodes.at[node]);
        if (w->every_path || paths.end - paths.begin <= FEW_OPTIONS)
            MW_TRY(mw_spellings_guess(w->spellings, &w->ahead.search, node, &room));
    }
    return MW_OK;
}

static const mw_goal GOAL = {.round_nodes = 16,
                             .lightest = 0.05,
                             .take_in = take_in,
                             .survey = survey,
                             .helps = helps,
                             .gain = gain,
                             .guess = guess};

mw_status mw_weighing_run(mw_weighing *w) {
    MW_TRY(mw_lookahead_run(&w->ahead));
    if (w->totals.found > -INFINITY)
        return MW_OK;
    return mw_fail(
        w->ahead.search.work->error, MW_ERROR_DEAD_END,
        "no choice can follow the prompt: each is impossible, banned or past the context");
}

mw_status mw_weighing_begin(mw_weighing *w) {
    size_t count = mw_option_count(w->list), states = w->list->trie.count;
    w->found = calloc(3 * count + 2 * states, sizeof(double));
    w->doubted = calloc(count + states, sizeof(bool));
    MW_ALLOCATED(w->found && w->doubted && MW_RESERVE(&w->ranking, count) &&
                     MW_RESERVE(&w->text, 1) && MW_PUSH(&w->standings, judge(w, false)),
                 w->ahead.search.work->error);
    w->unopened = w->found + count;
    w->lead = w->unopened + count;
    w->above = w->lead + count;
    w->gains = w->above + states;
    w->leads_to_doubt = w->doubted + count;
    for (size_t option = 0; option < count; option++)
        w->found[option] = -INFINITY;
    if (w->ahead.search.edits)
        bound_gains(w);
    return mw_lookahead_begin(&w->ahead, &GOAL, w);
}

void mw_weighing_release(mw_weighing *w) {
    free(w->found);
    free(w->doubted);
    free(w->ranking.at);
    free(w->standings.at);
    mw_lookahead_release(&w->ahead);
    free(w->text.at);
    *w = (mw_weighing){0};
}

/* ---- Drawing one ---- */

static bool needs_all_weights(const mw_settings *settings) {
    return !mw_takes_best(settings) && (mw_has_cutoffs(settings) || mw_needs_whole_list(settings));
}

/* The option with the highest weight - T log(-log U), for uniform U, is a draw at temperature T. So
 * only the options that could win it are weighed. */
void mw_weighing_prepare_draw(mw_weighing *w, uint64_t stream) {
    const mw_settings *settings = w->ahead.search.work->settings;
    mw_random random = {stream, 0};
    w->top = !needs_all_weights(settings);
    for (size_t option = 0; w->top && !mw_takes_best(settings) && option < mw_option_count(w->list);
         option++)
        w->lead[option] -= settings->temperature * log(-log(mw_uniform(&random)));
}

mw_status mw_weighing_draw(mw_weighing *w, uint64_t stream, size_t *option) {
    const mw_work *work = w->ahead.search.work;
    mw_candidates *list = &w->ahead.search.list;
    *option = w->ranking.at->item;
    if (w->top)
        return MW_OK;
    MW_ALLOCATED(mw_candidates_reserve(list, mw_option_count(w->list)), work->error);
    for (size_t i = 0; i < mw_option_count(w->list); i++)
        mw_candidates_add(list, (int32_t)i, w->found[i] + w->lead[i]);
    mw_candidates_cut(list, work->settings);
    *option = (size_t)mw_candidates_draw(list, work->settings, &(mw_random){stream, 0});
    return MW_OK;
}
