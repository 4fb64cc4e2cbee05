#include "text/memo.h"

#include "text/encode.h"

enum {
    ENTRIES = 4096, /* ten times the witnesses of the keys that idle work foresees */
    MOST_BYTES = 94,
    MOST_TOKENS = 16
};

struct mw_memo_entry {
    uint64_t scope;
    uint8_t length, count;
    char text[MOST_BYTES];
    mw_token ids[MOST_TOKENS];
};

static mw_status encode_with(mw_memo_entry *entry, uint64_t scope, const mw_vocab *vocab,
                             mw_text text, mw_tokens *ids, mw_error *error) {
    if (entry->scope == scope && entry->length == text.length &&
        !memcmp(entry->text, text.bytes, text.length)) {
        MW_ALLOCATED(MW_APPEND(ids, entry->ids, entry->count), error);
        return MW_OK;
    }
    size_t first = ids->count;
    MW_TRY(mw_encode(vocab, text.bytes, text.length, MW_CONTINUING, ids, error));
    if (ids->count - first <= MOST_TOKENS) {
        entry->scope = scope;
        entry->length = (uint8_t)text.length;
        entry->count = (uint8_t)(ids->count - first);
        mw_copy(entry->text, text.bytes, text.length);
        mw_copy(entry->ids, ids->at + first, entry->count * sizeof(mw_token));
    }
    return MW_OK;
}

mw_status mw_memo_encode(mw_memo *memo, uint64_t scope, const mw_vocab *vocab, mw_text text,
                         mw_tokens *ids, mw_error *error) {
    if (text.length > MOST_BYTES || atomic_exchange(&memo->busy, true))
        return mw_encode(vocab, text.bytes, text.length, MW_CONTINUING, ids, error);
    if (!memo->entries)
        memo->entries = calloc(ENTRIES, sizeof *memo->entries);
    size_t index = mw_mix(scope, mw_hash_bytes(text)) % ENTRIES;
    mw_status status = memo->entries
                           ? encode_with(&memo->entries[index], scope, vocab, text, ids, error)
                           : mw_no_memory(error);
    atomic_store(&memo->busy, false);
    return status;
}

void mw_memo_clear(mw_memo *memo) {
    if (atomic_exchange(&memo->busy, true))
        return;
    free(memo->entries);
    memo->entries = NULL;
    atomic_store(&memo->busy, false);
}
