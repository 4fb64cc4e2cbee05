/* Rows that ride along with a missing one. They change the cost of a search, never its result. */
#include "search/guess.h"

#include "text/encode.h"

/* From this cost of a pass, in rows, the witnesses' paths are worth their rows too. */
enum {
    DEAR_PASS = 8,
    MOST_NODES = 8
};

mw_status mw_search_guess_path(mw_search *search, size_t node, const mw_token *ids, size_t count) {
    const mw_work *work = search->work;
    mw_key key = search->nodes.at[node].key;
    size_t offset = search->nodes.at[node].offset;
    mw_search_path(search, node);
    for (size_t i = 0; i < count && work->engine->pass_cost >= 1; i++) {
        if (search->path.count >= work->engine->context)
            break;
        offset =
            MW_MIN(offset + mw_spelled_length(work->vocab, ids[i]), search->prompt->tail.count);
        key = mw_key_after(key, &ids[i], 1);
        MW_ALLOCATED(MW_PUSH(&search->path, ids[i]), work->error);
        mw_need need = mw_search_need(search, key, offset);
        need.guess = true;
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_OK;
}

/* The same for as long as they spell the tail. */
static mw_status guess_along(mw_search *search, size_t node, const mw_token *ids, size_t count) {
    const mw_work *work = search->work;
    const mw_bytes *tail = &search->prompt->tail;
    size_t offset = search->nodes.at[node].offset, spelling = 0;
    bool wants_cursor = (search->goes_on || search->past_cursor) && !work->engine->partial_rows;
    for (; spelling < MW_MIN(count, work->engine->max_rows); spelling++) {
        mw_text text = mw_new_text(work->vocab, ids[spelling], 0);
        if (!text.length || offset + text.length + !wants_cursor > tail->count ||
            memcmp(text.bytes, tail->at + offset, text.length) != 0)
            break;
        offset += text.length;
    }
    return mw_search_guess_path(search, node, ids, spelling);
}

static mw_status guess_witnesses(mw_search *search) {
    const mw_witnesses *witnesses = &search->prompt->witnesses;
    if (witnesses->start > search->prompt->trunk)
        return MW_OK;
    size_t in_trunk = search->prompt->trunk - witnesses->start;
    for (size_t start = 0, end = 0; end < witnesses->paths.count; end++) {
        if (witnesses->paths.at[end] != MW_NO_TOKEN)
            continue;
        if (start + in_trunk < end)
            MW_TRY(guess_along(search, 0, witnesses->paths.at + start + in_trunk,
                               end - start - in_trunk));
        start = end + 1;
    }
    return MW_OK;
}

mw_status mw_search_guess(mw_search *search, size_t node) {
    const mw_work *work = search->work;
    const mw_prompt *prompt = search->prompt;
    const mw_node *missing = &search->nodes.at[node];
    size_t rest = mw_typed_after(search, node), position = prompt->trunk + missing->depth;
    if (work->engine->pass_cost < 1 || !rest)
        return MW_OK;
    if (missing->own) {
        MW_TRY(guess_along(search, node, prompt->ids.at + position, prompt->ids.count - position));
        return node == 0 && work->engine->pass_cost >= DEAR_PASS ? guess_witnesses(search) : MW_OK;
    }
    const size_t farthest = 256;
    search->scratch.count = 0;
    MW_TRY(mw_encode(work->vocab, prompt->tail.at + missing->offset, MW_MIN(rest, farthest),
                     MW_CONTINUING, &search->scratch, work->error));
    return guess_along(search, node, search->scratch.at, search->scratch.count);
}

/* Short tokens are common, so they are likely whatever the text. */
mw_status mw_search_guess_first_steps(mw_search *search) {
    const size_t shortest = 3;
    const mw_bytes *tail = &search->prompt->tail;
    mw_tokens *ids = &search->scratch;
    mw_range unused;
    ids->count = 0;
    if (search->work->engine->pass_cost < 1)
        return MW_OK;
    MW_ALLOCATED(
        mw_tokens_along(search->work->vocab, tail->at, MW_MIN(tail->count, shortest), ids, &unused),
        search->work->error);
    for (size_t i = 0; i < ids->count; i++)
        MW_TRY(guess_along(search, 0, &ids->at[i], 1));
    return MW_OK;
}

mw_status mw_search_guess_node(mw_search *search, size_t node) {
    if (search->work->engine->pass_cost < 1)
        return MW_OK;
    mw_search_path(search, node);
    mw_need need =
        mw_search_need(search, search->nodes.at[node].key, search->nodes.at[node].offset);
    need.guess = true;
    return mw_ask_ahead(search->work, &need);
}

mw_status mw_search_guess_heaviest(mw_search *search, double left) {
    mw_heap *frontier = &search->frontier;
    double unopened = mw_search_totals(search).unopened, rest = 1;
    mw_heap_sort(frontier);
    for (size_t i = 0, count = 0; i < frontier->count && count < MOST_NODES; i++) {
        if (!mw_search_can_open(search, frontier->at[i].item))
            continue;
        if (count++ && rest > exp(left - unopened))
            MW_TRY(mw_search_guess_node(search, frontier->at[i].item));
        rest -= exp(frontier->at[i].key - unopened);
    }
    return MW_OK;
}
