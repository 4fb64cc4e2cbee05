#include "questions/choose/masking.h"

#include "search/explore.h"

/* The tokens share `depth` bytes, which lead to this state. */
static bool list_allowed(mw_masking *m, const mw_node *node, mw_range tokens, size_t depth,
                         uint32_t state) {
    const mw_vocab *vocab = m->ahead.search.work->vocab;
    const mw_matcher_state *trie = m->list->trie.at;
    size_t exact = depth ? mw_range_exact_end(vocab, tokens, depth) : tokens.begin;
    for (size_t at = tokens.begin; at < exact; at++)
        if (!MW_PUSH(&m->allowed,
                     ((mw_allowed){vocab->sorted[at], state, node->raw[at - node->range.begin]})))
            return false;
    for (uint32_t child = trie[state].child; child && tokens.begin < tokens.end;
         child = trie[child].sibling)
        if (!list_allowed(m, node, mw_range_narrow(vocab, tokens, depth, trie[child].byte),
                          depth + 1, child))
            return false;
    return true;
}

static void credit(mw_masking *m, size_t option, double weight) {
    m->chances[option] = mw_log_add(m->chances[option], weight);
}

/* Past the cursor a node's whole weight goes to what is allowed, or to an option that may end
 * there. */
static mw_status take_in(void *goal, size_t index) {
    mw_masking *m = goal;
    mw_search *search = &m->ahead.search;
    mw_node node = search->nodes.at[index];
    uint32_t state = (uint32_t)node.position;
    size_t typed = mw_typed_after(search, index), here = m->list->option_at[state];
    double allowed = -INFINITY, scale = 0;
    m->allowed.count = 0;
    MW_ALLOCATED(list_allowed(m, &node, node.range, typed, state), search->work->error);
    mw_search_drop_covers(search, index);
    for (size_t i = 0; i < m->allowed.count; i++)
        allowed = mw_log_add(allowed, m->allowed.at[i].weight);
    if (here != MW_NO_OPTION)
        credit(m, here, node.mass + log(fmax(-expm1(allowed - node.mass), 0)));
    else if (!typed)
        scale = node.weight - allowed;
    for (const mw_allowed *each = m->allowed.at; each < m->allowed.at + m->allowed.count; each++) {
        if (each->weight == -INFINITY)
            continue;
        m->heaviest = fmax(m->heaviest, each->weight + scale);
        if (m->only[each->state] != MW_NO_OPTION) {
            credit(m, m->only[each->state], each->weight + scale);
            continue;
        }
        MW_TRY(mw_search_extend(search, index, each->token, each->weight + scale, each->state));
    }
    return MW_OK;
}

/* Only nodes where options part need a row, so they are few, and all are opened. */
static mw_help helps(const void *goal, size_t index) {
    const mw_masking *m = goal;
    const mw_node *node = &m->ahead.search.nodes.at[index];
    double least = m->heaviest + log(m->ahead.search.work->settings->tolerance);
    return node->beyond && node->weight > least ? MW_NEEDED : MW_NO_HELP;
}

static const mw_goal GOAL = {.take_in = take_in, .helps = helps};

mw_status mw_masking_begin(mw_masking *m) {
    const mw_list *list = m->list;
    const mw_matcher_state *trie = list->trie.at;
    m->chances = calloc(mw_option_count(list), sizeof *m->chances);
    m->only = calloc(list->trie.count, sizeof *m->only);
    MW_ALLOCATED(m->chances && m->only, m->ahead.search.work->error);
    for (size_t state = list->trie.count; state-- > 0;) {
        uint32_t child = trie[state].child;
        bool lone_child = child && !trie[child].sibling && list->option_at[state] == MW_NO_OPTION;
        m->only[state] = lone_child ? m->only[child]
                         : child    ? MW_NO_OPTION
                                    : list->option_at[state];
    }
    for (size_t option = 0; option < mw_option_count(list); option++)
        m->chances[option] = -INFINITY;
    m->heaviest = -INFINITY;
    return mw_lookahead_begin(&m->ahead, &GOAL, m);
}

mw_status mw_masking_run(mw_masking *m) {
    mw_search *search = &m->ahead.search;
    if (!m->ahead.has_run)
        MW_TRY(mw_search_explore(search, search->work->settings->tolerance));
    MW_TRY(mw_lookahead_run(&m->ahead));
    size_t count = mw_option_count(m->list);
    double total = mw_logits_mass(search->list.loops, (mw_logits){m->chances, count, true});
    for (size_t option = 0; option < count; option++)
        m->chances[option] = total > -INFINITY ? exp(m->chances[option] - total) : 0;
    return MW_OK;
}

void mw_masking_release(mw_masking *m) {
    mw_lookahead_release(&m->ahead);
    free(m->chances);
    free(m->only);
    free(m->allowed.at);
}
