/* Rows that ride along with a missing one. They change the cost of a search, never its result. */
#include "search/search.h"

#include "text/encode.h"

/* From this cost of a pass, in rows, the witnesses' paths are worth their rows too. */
enum {
    DEAR_PASS = 8
};

/* Asks for the row after each of the tokens, for as long as they spell the tail. */
static mw_status guess_along(mw_search *search, size_t node, const mw_token *ids, size_t count) {
    const mw_workspace *work = search->work;
    const mw_bytes *tail = &search->prompt->tail;
    mw_key key = search->nodes.at[node].key;
    size_t offset = search->nodes.at[node].offset;
    bool wants_cursor = (search->goes_on || search->past_cursor) && !work->engine->partial_rows;
    mw_search_path(search, node);
    for (size_t i = 0; i < MW_MIN(count, work->engine->max_rows); i++) {
        size_t length = mw_spelled_length(work->vocab, ids[i]);
        if (!length || offset + length + !wants_cursor > tail->count ||
            memcmp(work->vocab->pieces[ids[i]].bytes, tail->at + offset, length) != 0 ||
            search->path.count >= work->engine->context)
            break;
        offset += length;
        key = mw_key_after(key, &ids[i], 1);
        search->path.at[search->path.count++] = ids[i];
        mw_need need = mw_search_need(search, key, offset);
        need.guess = true;
        MW_TRY(mw_ask_ahead(work, &need));
    }
    return MW_OK;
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
    const mw_workspace *work = search->work;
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
