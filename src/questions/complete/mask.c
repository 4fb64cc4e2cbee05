#include "questions/complete/mask.h"

static void merge_endings(const mw_workspace *work, const uint32_t *bits, mw_logits logits) {
    double top = -INFINITY, sum = 0;
    size_t best = 0;
    bool refuses = false;
    for (size_t id = 0; id < logits.count; id++) {
        double logit = mw_logit(logits, id);
        if (mw_mask_has(bits, id) || logit == -INFINITY)
            continue;
        refuses = refuses || mw_rule_refuses(work, bits, (mw_token)id);
        if (logit > top &&
            (mw_spelled_length(work->vocab, (mw_token)id) || mw_is_end(work, (mw_token)id))) {
            top = logit;
            best = id;
        }
    }
    for (size_t id = 0; refuses && id < logits.count; id++) {
        if (mw_mask_has(bits, id))
            continue;
        sum += top < INFINITY ? exp(mw_logit(logits, id) - top) : 1;
        mw_set_logit(logits, id, -INFINITY);
    }
    if (refuses)
        mw_set_logit(logits, best, top + log(sum));
}

void mw_mask_row(const mw_workspace *work, const uint32_t *bits, bool may_end, mw_logits logits) {
    if (may_end) {
        merge_endings(work, bits, logits);
        return;
    }
    for (size_t first = 0; first < logits.count; first += 32)
        for (size_t id = first; ~bits[first / 32] && id < MW_MIN(first + 32, logits.count); id++)
            if (!mw_mask_has(bits, id))
                mw_set_logit(logits, id, -INFINITY);
}

static void mask_cover(void *user, size_t place, bool allowed) {
    mw_node *node = user;
    if (!allowed)
        node->edited[place - node->range.begin] = -INFINITY;
}

mw_status mw_mask_covers(mw_reader *reader, mw_search *search, size_t node) {
    if (mw_reader_may_end(reader))
        return MW_OK;
    MW_TRY(mw_search_edit(search, node));
    mw_reader_scan(reader, search->work->vocab, search->nodes.at[node].range,
                   mw_typed_after(search, node), mask_cover, &search->nodes.at[node]);
    mw_search_edited(search, node);
    return MW_OK;
}

bool mw_cover_is_refused(mw_reader *reader, const mw_search *search, mw_cover cover) {
    return !mw_reader_allows(reader, mw_new_text(search->work->vocab, mw_cover_token(search, cover),
                                                 mw_typed_after(search, cover.node)));
}
