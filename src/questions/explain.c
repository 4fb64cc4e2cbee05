/* The search itself: every node, and the best covers. With a list, also what each of its texts
 * weighs, beside the chance that masking would give it. */
#include "questions/choose/choose.h"
#include "questions/choose/masking.h"
#include "search/explore.h"

typedef MW_ARRAY(mw_branch) mw_branches;

typedef struct {
    mw_search search;
    mw_result *result;
    mw_branches branches;
    mw_list_answer list;
    mw_masking masking; /* without `list` if there is none */
} explain_state;

static mw_status list_branches(mw_search *search, size_t covers, mw_branches *branches) {
    double total = mw_search_totals(search).found;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, covers);
    MW_ALLOCATED(MW_RESERVE(branches, search->nodes.count + covers), search->work->error);
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        branches->at[branches->count++] =
            (mw_branch){.parent = i ? node->parent : 0,
                        .token = node->token,
                        .opened = node->opened,
                        .typed = mw_vocab_piece(search->work->vocab, node->token).length,
                        .logprob = node->weight,
                        .share = node->opened ? exp(node->mass - total) : 0};
    }
    for (size_t i = branches->count - 1; i > 0; i--)
        branches->at[branches->at[i].parent].share += branches->at[i].share;
    for (size_t i = 0; i < search->list.count; i++) {
        mw_cover cover = mw_search_listed(search, search->list.ids[i]);
        branches->at[branches->count++] =
            (mw_branch){.parent = cover.node,
                        .token = mw_cover_token(search, cover),
                        .cover = true,
                        .typed = (uint32_t)mw_typed_after(search, cover.node),
                        .logprob = search->list.values[i],
                        .share = exp(search->list.values[i] - total)};
    }
    return MW_OK;
}

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    if (mw_rule_count(work->settings))
        return mw_list_set_up(work, request, setup);
    return mw_prompt_read(work, request, 0, &setup->prompt);
}

static mw_status begin(void *state, const mw_start *start) {
    explain_state *e = state;
    e->result = start->result;
    e->search =
        (mw_search){.work = start->work, .prompt = &start->setup->prompt, .how.ask = MW_ASK_EACH};
    if (mw_rule_count(start->work->settings)) {
        e->masking =
            (mw_masking){.ahead.search = e->search, .list = &start->setup->constraints.list};
        MW_TRY(mw_masking_begin(&e->masking));
        MW_TRY(mw_list_answer_begin(&e->list, start, 0)); /* here `count` is of covers */
    }
    return mw_search_begin(&e->search);
}

static mw_status compare_with_masking(explain_state *e) {
    if (!e->result->suggestions)
        MW_TRY(mw_list_answer_run(&e->list));
    MW_TRY(mw_masking_run(&e->masking));
    e->result->masked = e->masking.chances;
    return MW_OK;
}

static mw_status run(void *state) {
    explain_state *e = state;
    const mw_settings *settings = e->search.work->settings;
    if (e->masking.list && !e->result->masked)
        MW_TRY(compare_with_masking(e));
    MW_TRY(mw_search_explore(&e->search, settings->tolerance));
    MW_TRY(list_branches(&e->search, (size_t)settings->count, &e->branches));
    e->result->unexplored =
        fmax(e->result->unexplored, mw_unexplored(mw_search_totals(&e->search)));
    e->result->branches = e->branches.at;
    e->result->branch_count = e->branches.count;
    mw_search_release(&e->search);
    return MW_OK;
}

static void release(void *state) {
    explain_state *e = state;
    mw_search_release(&e->search);
    free(e->branches.at);
    mw_list_answer_release(&e->list);
    mw_masking_release(&e->masking);
}

const mw_question_type mw_explain_question = {
    .name = "explain",
    .honours = {MW_PROMPT_SETTINGS, MW_LIST_SETTINGS, .count = 1},
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS | MW_RULES,
    .adjust = mw_translate_rule,
    .state_size = sizeof(explain_state),
    .set_up = set_up,
    .begin = begin,
    .run = run,
    .release = release,
};
