#include "search/spellings.h"

#include "search/guess.h"

static int compare_keys(const void *left, const void *right) {
    const mw_spelling *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static mw_status add_path(mw_spellings *spellings, const mw_work *work, mw_key key, mw_text text,
                          size_t typed, bool needs_last_row) {
    size_t first = spellings->ids.count;
    MW_TRY(mw_check_interruption(work));
    MW_TRY(mw_memo_encode(work->memo, mw_scope(work), work->vocab, text, &spellings->ids,
                          work->error));
    size_t length = 0;
    for (size_t at = first, spelled = 0; at < spellings->ids.count; at++)
        length += (spelled += mw_spelled_length(work->vocab, spellings->ids.at[at])) > typed;
    MW_ALLOCATED(MW_PUSH(&spellings->lengths, length), work->error);
    size_t end = spellings->ids.count - (!needs_last_row && spellings->ids.count > first);
    for (size_t at = first; at <= end; at++) {
        MW_ALLOCATED(MW_PUSH(&spellings->nodes, ((mw_spelling){key.plain, at, end - at})),
                     work->error);
        key = at < end ? mw_key_after(key, &spellings->ids.at[at], 1) : key;
    }
    return MW_OK;
}

mw_status mw_spellings_build(mw_spellings *spellings, const mw_work *work, const mw_prompt *prompt,
                             const mw_list *list, double until) {
    if (spellings->lengths.count == mw_option_count(list))
        return MW_OK;
    mw_key root = mw_key_after(work->empty_path, prompt->ids.at, prompt->trunk);
    mw_bytes text = {0};
    mw_status status = MW_OK;
    do {
        mw_text own = mw_string_at(&list->texts, spellings->lengths.count);
        text.count = 0;
        if (MW_RESERVE(&text, 1) && MW_APPEND(&text, prompt->tail.at, prompt->tail.count) &&
            MW_APPEND(&text, own.bytes, own.length))
            status = add_path(spellings, work, root, (mw_text){text.at, text.count},
                              prompt->tail.count, !mw_is_settled(mw_list_judge(list, own, false)));
        else
            status = mw_no_memory(work->error);
    } while (status == MW_OK && spellings->lengths.count < mw_option_count(list) &&
             mw_now() < until);
    free(text.at);
    MW_TRY(status);
    if (spellings->lengths.count < mw_option_count(list))
        return MW_RUNNING;
    qsort(spellings->nodes.at, spellings->nodes.count, sizeof(mw_spelling), compare_keys);
    return MW_OK;
}

void mw_spellings_release(mw_spellings *spellings) {
    free(spellings->ids.at);
    free(spellings->nodes.at);
    free(spellings->lengths.at);
    *spellings = (mw_spellings){0};
}

static size_t count_below(const mw_spellings *spellings, uint64_t key, bool or_equal) {
    size_t low = 0, high = spellings->nodes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t own = spellings->nodes.at[middle].key;
        if (own < key || (or_equal && own == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

mw_range mw_spellings_through(const mw_spellings *spellings, const mw_node *node) {
    return (mw_range){count_below(spellings, node->key.plain, false),
                      count_below(spellings, node->key.plain, true)};
}

mw_status mw_spellings_guess(const mw_spellings *spellings, mw_search *search, size_t node,
                             size_t *room) {
    mw_range paths = mw_spellings_through(spellings, &search->nodes.at[node]);
    for (; *room && paths.begin < paths.end; --*room) {
        mw_spelling path = spellings->nodes.at[paths.begin++];
        MW_TRY(mw_search_guess_path(search, node, spellings->ids.at + path.first, path.count));
    }
    return MW_OK;
}
