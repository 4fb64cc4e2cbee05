#include "prefix/questions.h"

#include "text/encode.h"

static double share_of(const mw_search *search, const mw_node *node, mw_range part, double total) {
    const double *weights = node->raw + (part.begin - node->range.begin);
    return exp(mw_log_sum(search->list.kernels, weights, part.end - part.begin, node->mass, 1) -
               total);
}

void mw_next_bytes(const mw_search *search, double *probabilities) {
    const mw_vocab *vocab = search->inquiry->vocab;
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

void mw_next_tokens(const mw_search *search, double *probabilities) {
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

mw_status mw_prompt_step(const mw_inquiry *inquiry, const mw_prompt *from, const mw_token *path,
                         size_t length, mw_prompt *to) {
    const mw_vocab *vocab = inquiry->vocab;
    const mw_bytes *tail = &from->tail;
    MW_TRY(mw_check_ids(path, length, vocab->size, "path", inquiry->error));
    size_t offset = 0;
    for (size_t i = 0; i < length && offset < tail->count; i++) {
        size_t typed = MW_MIN(mw_spelled_length(vocab, path[i]), tail->count - offset);
        if (!typed || memcmp(vocab->pieces[path[i]].bytes, tail->at + offset, typed) != 0)
            return mw_fail(inquiry->error, MW_ERROR_ARGUMENT,
                           "path: token id %d, at step %zu, does not spell the prompt", path[i], i);
        offset += typed;
    }
    to->trunk = from->trunk + length;
    MW_ALLOCATED(MW_APPEND(&to->ids, from->ids.at, from->trunk) &&
                     MW_APPEND(&to->ids, path, length) &&
                     MW_APPEND(&to->tail, tail->at + offset, tail->count - offset),
                 inquiry->error);
    if (to->trunk > inquiry->engine->context)
        return mw_fail(inquiry->error, MW_ERROR_CONTEXT,
                       "the trunk and path have %zu tokens, but the context holds %zu", to->trunk,
                       inquiry->engine->context);
    if (mw_common_tokens(to->ids.at, to->trunk, from->ids.at, from->ids.count) < to->trunk)
        return mw_encode(vocab, to->tail.at, to->tail.count, MW_CONTINUING, &to->ids,
                         inquiry->error);
    MW_ALLOCATED(MW_APPEND(&to->ids, from->ids.at + to->trunk, from->ids.count - to->trunk),
                 inquiry->error);
    return MW_OK;
}

mw_status mw_explain(mw_search *search, size_t covers, mw_branches *branches) {
    double total = mw_search_totals(search).found;
    MW_TRY(mw_search_list(search, false));
    mw_candidates_rank(&search->list, covers);
    MW_ALLOCATED(MW_RESERVE(branches, search->nodes.count + covers), search->inquiry->error);
    for (size_t i = 0; i < search->nodes.count; i++) {
        const mw_node *node = &search->nodes.at[i];
        branches->at[branches->count++] =
            (mw_branch){.parent = i ? node->parent : 0,
                        .token = node->token,
                        .opened = node->opened,
                        .typed = mw_vocab_piece(search->inquiry->vocab, node->token).length,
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
