#include "search/weighing.h"

enum {
    ROUND_NODES = 16,
    FEW_OPTIONS = 2 /* with no more than these under a node, their paths are worth guessing */
};
/* Lighter nodes than this share of the heaviest wait for the next round, and may not be needed. */
#define LIGHTEST 0.05

/* ---- Sorting an opened node's covers ---- */

static double mass_of(const mw_search *search, size_t index, mw_range part) {
    const mw_node *node = &search->nodes.at[index];
    const double *weights = node->edited + (part.begin - node->range.begin);
    mw_logits row = {(void *)weights, part.end - part.begin, true};
    return mw_logits_mass(search->list.kernels, row);
}

static mw_standing judge(const mw_weighing *w, bool ended) {
    return mw_list_judge(w->list, (mw_text){w->text.at, w->text.count}, ended);
}

static void credit(mw_weighing *w, size_t option, size_t node, mw_range part) {
    if (option != MW_NO_OPTION)
        w->found[option] = mw_log_add(w->found[option], mass_of(w->search, node, part));
}

static mw_status add_nodes(mw_weighing *w, size_t parent, mw_range tokens, mw_standing standing) {
    mw_search *search = w->search;
    for (size_t at = tokens.begin; at < tokens.end; at++) {
        double weight = mass_of(search, parent, (mw_range){at, at + 1});
        if (weight == -INFINITY)
            continue;
        MW_TRY(mw_search_add(search, parent, search->work->vocab->sorted[at], weight, true));
        MW_ALLOCATED(MW_PUSH(&w->standings, standing), search->work->error);
    }
    return MW_OK;
}

/* The tokens share `depth` bytes, after which the text past the cursor is `w->text`. */
static mw_status sort_tokens(mw_weighing *w, size_t node, mw_range tokens, size_t depth) {
    const mw_vocab *vocab = w->search->work->vocab;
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
        MW_ALLOCATED(MW_PUSH(&w->text, (char)byte), w->search->work->error);
        MW_TRY(sort_tokens(w, node, group, depth + 1));
        w->text.count--;
    }
    return MW_OK;
}

static mw_status take_in(mw_weighing *w, size_t node) {
    mw_search *search = w->search;
    const mw_tokens *path = mw_search_path(search, node);
    size_t trunk = search->prompt->trunk, first_new = w->standings.count;
    w->text.count = 0;
    while (w->standings.count < search->nodes.count) /* nodes inside the tail */
        MW_ALLOCATED(MW_PUSH(&w->standings, judge(w, false)), search->work->error);
    MW_ALLOCATED(
        mw_append_spelling(search->work->vocab, path->at + trunk, path->count - trunk, &w->text),
        search->work->error);
    size_t typed = search->nodes.at[node].offset;
    w->text.count -= typed;
    memmove(w->text.at, w->text.at + typed, w->text.count);
    if (mw_cover_count(&search->nodes.at[node]))
        MW_TRY(sort_tokens(w, node, search->nodes.at[node].range, mw_typed_after(search, node)));
    mw_search_drop_covers(search, node);
    for (size_t i = first_new; i < search->nodes.count; i++) {
        mw_range paths = mw_spellings_through(w->spellings, &search->nodes.at[i]);
        search->nodes.at[i].own |= paths.begin < paths.end;
    }
    return MW_OK;
}

/* ---- The bounds ---- */

static void add_unopened(double *sums, size_t index, double weight) {
    if (index != MW_NO_OPTION)
        sums[index] = mw_log_add(sums[index], weight);
}

static void survey(mw_weighing *w) {
    const mw_matcher *trie = &w->list->trie;
    w->total_found = w->total_unopened = -INFINITY;
    for (size_t state = 0; state < trie->count; state++)
        w->above[state] = -INFINITY;
    for (size_t option = 0; option < mw_option_count(w->list); option++) {
        w->unopened[option] = -INFINITY;
        w->total_found = mw_log_add(w->total_found, w->found[option] + w->lead[option]);
    }
    for (size_t i = 0; i < w->standings.count; i++) {
        mw_standing standing = w->standings.at[i];
        double weight = w->search->nodes.at[i].weight + w->search->gain;
        if (w->search->nodes.at[i].opened)
            continue;
        w->total_unopened = mw_log_add(w->total_unopened, weight);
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
    w->proven = ranked[MW_MAX(top, 1) - 1].key > -INFINITY || w->total_unopened == -INFINITY;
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
    return w->total_found > -INFINITY &&
           w->total_unopened + lead <= w->total_found + log(w->search->work->settings->tolerance);
}

/* ---- Rounds ---- */

static bool would_help(const mw_weighing *w, size_t node) {
    mw_standing standing = w->standings.at[node];
    return mw_search_can_open(w->search, node) &&
           ((standing.grows && w->leads_to_doubt[standing.state]) || is_doubted(w, standing.sure) ||
            is_doubted(w, standing.maybe));
}

/* Own paths come first where all are wanted, since what they find sets the bar for the rest. */
static bool plan_round(mw_weighing *w) {
    const mw_node *nodes = w->search->nodes.at;
    mw_heap *round = &w->round;
    survey(w);
    rank_options(w);
    spread_doubt(w);
    for (size_t node = 0; w->every_path && node < w->standings.count; node++)
        if (nodes[node].own && would_help(w, node) &&
            !mw_heap_push(round, nodes[node].weight, node))
            return false;
    if (round->count || is_weighed_enough(w))
        return true;
    for (size_t node = 0; node < w->standings.count; node++)
        if (would_help(w, node) && !MW_PUSH(round, ((mw_heap_entry){nodes[node].weight, node})))
            return false;
    mw_heap_keep_best(round, ROUND_NODES, log(LIGHTEST));
    return true;
}

static mw_status guess_round(mw_weighing *w) {
    const mw_spellings *spellings = w->spellings;
    for (size_t i = 0; i < w->round.count; i++)
        if (mw_search_can_open(w->search, w->round.at[i].item))
            MW_TRY(mw_search_guess_node(w->search, w->round.at[i].item));
    for (size_t i = 0, room = w->search->work->engine->max_rows; i < w->round.count; i++) {
        size_t node = w->round.at[i].item;
        mw_range paths = mw_spellings_through(spellings, &w->search->nodes.at[node]);
        if (w->every_path || paths.end - paths.begin <= FEW_OPTIONS)
            MW_TRY(mw_spellings_guess(spellings, w->search, node, &room));
    }
    return MW_RUNNING;
}

mw_status mw_weighing_run(mw_weighing *w) {
    for (;;) {
        if (!w->round.count)
            MW_ALLOCATED(plan_round(w), w->search->work->error);
        if (!w->round.count)
            break;
        size_t node = w->round.at->item;
        if (mw_search_can_open(w->search, node)) {
            mw_status status = mw_search_open(w->search, node);
            if (status != MW_OK)
                return status == MW_RUNNING ? guess_round(w) : status;
            MW_TRY(take_in(w, node));
        }
        mw_heap_pop(&w->round);
    }
    if (w->total_found > -INFINITY)
        return MW_OK;
    return mw_fail(
        w->search->work->error, MW_ERROR_DEAD_END,
        "no choice can follow the prompt: each is impossible, banned or past the context");
}

mw_status mw_weighing_begin(mw_weighing *w) {
    size_t count = mw_option_count(w->list), states = w->list->trie.count;
    w->found = calloc(3 * count + states, sizeof(double));
    w->doubted = calloc(count + states, sizeof(bool));
    MW_ALLOCATED(w->found && w->doubted && MW_RESERVE(&w->ranking, count) &&
                     MW_RESERVE(&w->text, 1) && MW_PUSH(&w->standings, judge(w, false)),
                 w->search->work->error);
    w->unopened = w->found + count;
    w->lead = w->unopened + count;
    w->above = w->lead + count;
    w->leads_to_doubt = w->doubted + count;
    for (size_t option = 0; option < count; option++)
        w->found[option] = -INFINITY;
    for (size_t node = 0, opened = w->search->nodes.count; node < opened; node++)
        if (w->search->nodes.at[node].opened)
            MW_TRY(take_in(w, node));
    return MW_OK;
}

void mw_weighing_release(mw_weighing *w) {
    free(w->found);
    free(w->doubted);
    free(w->ranking.at);
    free(w->standings.at);
    free(w->round.at);
    free(w->text.at);
    *w = (mw_weighing){0};
}

/* ---- Drawing one ---- */

static bool needs_all_weights(const mw_settings *settings) {
    return !mw_takes_best(settings) && (mw_has_cutoffs(settings) || mw_needs_whole_list(settings));
}

/* The best after Gumbel noise is a draw, so only the options that could win it are weighed. */
void mw_weighing_prepare_draw(mw_weighing *w, uint64_t stream) {
    const mw_settings *settings = w->search->work->settings;
    mw_random random = {stream, 0};
    w->top = !needs_all_weights(settings);
    for (size_t option = 0; w->top && !mw_takes_best(settings) && option < mw_option_count(w->list);
         option++)
        w->lead[option] -= settings->temperature * log(-log(mw_uniform(&random)));
}

mw_status mw_weighing_draw(mw_weighing *w, uint64_t stream, size_t *option) {
    const mw_workspace *work = w->search->work;
    mw_candidates *list = &w->search->list;
    *option = w->ranking.at->item;
    if (w->top)
        return MW_OK;
    MW_ALLOCATED(mw_candidates_reserve(list, mw_option_count(w->list)), work->error);
    for (size_t i = 0; i < mw_option_count(w->list); i++)
        mw_candidates_add(list, (int32_t)i, w->found[i] + w->lead[i]);
    mw_candidates_cut(list, work->settings);
    mw_candidates_temper(list, work->settings);
    mw_random random = {stream, 0};
    *option =
        (size_t)list->ids[mw_draw_by_weight(list->weights, list->count, list->total, &random)];
    return MW_OK;
}
