/* The distribution of the next byte, and of the next token after some steps from the trunk. */
#include "questions/question.h"

#include "search/explore.h"
#include "search/search.h"
#include "text/encode.h"

typedef struct {
    mw_search search;
    mw_result *result;
    double *probabilities;
} next_state;

static double share_of(const mw_search *search, const mw_node *node, mw_range part, double total) {
    const double *weights = node->raw + (part.begin - node->range.begin);
    return exp(mw_log_sum(search->list.loops, weights, part.end - part.begin, node->mass, 1) -
               total);
}

static void add_bytes(const mw_search *search, double *probabilities) {
    const mw_vocab *vocab = search->work->vocab;
    double total = mw_search_totals(search).found;
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        if (!mw_cover_count(node))
            continue;
        size_t typed = mw_typed_after(search, i);
        mw_range group = {node->range.begin, mw_range_exact_end(vocab, node->range, typed)};
        probabilities[256] += share_of(search, node, group, total);
        while (group.end < node->range.end) {
            unsigned char byte;
            group =
                mw_range_first_group(vocab, (mw_range){group.end, node->range.end}, typed, &byte);
            probabilities[byte] += share_of(search, node, group, total);
        }
    }
}

static void add_tokens(const mw_search *search, double *probabilities) {
    const mw_node *nodes = search->nodes.at;
    double total = mw_search_totals(search).found;
    for (size_t i = 0; i < mw_cover_count(nodes); i++)
        probabilities[mw_cover_token(search, (mw_cover){0, i})] = exp(nodes->raw[i] - total);
    for (size_t i = 1; i < search->nodes.count; i++) {
        size_t first = i;
        while (nodes[first].parent != 0)
            first = nodes[first].parent;
        if (nodes[i].opened)
            probabilities[nodes[first].token] += exp(nodes[i].mass - total);
    }
}

/* The prompt that remains once the caller has taken `path` from the trunk. */
static mw_status take_steps(const mw_work *work, const mw_prompt *from, const mw_token *path,
                            size_t length, mw_prompt *to) {
    const mw_vocab *vocab = work->vocab;
    const mw_bytes *tail = &from->tail;
    MW_TRY(mw_check_ids(path, length, vocab->size, "path", work->error));
    size_t offset = 0;
    for (size_t i = 0; i < length && offset < tail->count; i++) {
        size_t typed = MW_MIN(mw_spelled_length(vocab, path[i]), tail->count - offset);
        if (!typed || memcmp(vocab->pieces[path[i]].bytes, tail->at + offset, typed) != 0)
            return mw_fail(work->error, MW_ERROR_ARGUMENT,
                           "path: token id %d, at step %zu, does not spell the prompt", path[i], i);
        offset += typed;
    }
    to->trunk = from->trunk + length;
    MW_ALLOCATED(MW_APPEND(&to->ids, from->ids.at, from->trunk) &&
                     MW_APPEND(&to->ids, path, length) &&
                     MW_APPEND(&to->tail, tail->at + offset, tail->count - offset),
                 work->error);
    if (to->trunk > work->engine->context)
        return mw_fail(work->error, MW_ERROR_CONTEXT,
                       "the trunk and path have %zu tokens, but the context holds %zu", to->trunk,
                       work->engine->context);
    if (mw_common_tokens(to->ids.at, to->trunk, from->ids.at, from->ids.count) < to->trunk)
        return mw_encode(vocab, to->tail.at, to->tail.count, MW_CONTINUING, &to->ids, work->error);
    MW_ALLOCATED(MW_APPEND(&to->ids, from->ids.at + to->trunk, from->ids.count - to->trunk),
                 work->error);
    return MW_OK;
}

static mw_status set_up(const mw_work *work, const mw_request *request, mw_setup *setup) {
    MW_TRY(mw_prompt_read(work, request, 0, &setup->prompt));
    if (request->question == MW_NEXT_BYTE)
        return MW_OK;
    return take_steps(work, &setup->prompt, request->path, request->path_length, &setup->further);
}

static mw_status begin(void *state, const mw_start *start) {
    next_state *next = state;
    bool bytes = !start->setup->further.trunk;
    next->result = start->result;
    next->search = (mw_search){start->work, bytes ? &start->setup->prompt : &start->setup->further,
                               .how.ask = bytes ? MW_ASK_SPLIT : MW_ASK_EACH, .past_cursor = bytes};
    return mw_search_begin(&next->search);
}

static mw_status run(void *state) {
    next_state *next = state;
    const mw_work *work = next->search.work;
    bool bytes = next->search.past_cursor;
    size_t count = bytes ? 257 : work->vocab->size;
    MW_TRY(mw_search_explore(&next->search, work->settings->tolerance));
    next->probabilities = calloc(count, sizeof *next->probabilities);
    MW_ALLOCATED(next->probabilities, work->error);
    if (bytes)
        add_bytes(&next->search, next->probabilities);
    else
        add_tokens(&next->search, next->probabilities);
    next->result->unexplored = mw_unexplored(mw_search_totals(&next->search));
    next->result->probabilities = next->probabilities;
    next->result->probability_count = count;
    mw_search_release(&next->search);
    return MW_OK;
}

static void release(void *state) {
    next_state *next = state;
    mw_search_release(&next->search);
    free(next->probabilities);
}

const mw_question_type mw_next_question = {
    .name = "next",
    .honours = {MW_PROMPT_SETTINGS, .count = 1},
    .no_bearing = MW_DRAWS | MW_WRITES,
    .noted = MW_EDITS | MW_RULES,
    .state_size = sizeof(next_state),
    .set_up = set_up,
    .begin = begin,
    .run = run,
    .release = release,
};
