#include "text/vocab.h"

size_t mw_vocab_size(const mw_vocab *vocab) {
    return vocab->size;
}

mw_token mw_vocab_bos(const mw_vocab *vocab) {
    return vocab->tokenizer.bos;
}

bool mw_vocab_adds_bos(const mw_vocab *vocab) {
    return vocab->tokenizer.add_bos && vocab->tokenizer.bos != MW_NO_TOKEN;
}

mw_piece mw_vocab_piece(const mw_vocab *vocab, mw_token id) {
    if (id < 0 || (size_t)id >= vocab->size)
        return (mw_piece){"", 0, MW_TOKEN_CONTROL};
    return vocab->pieces[id];
}

mw_token mw_vocab_find(const mw_vocab *vocab, const char *text, size_t length) {
    if (!length)
        return MW_NO_TOKEN;
    mw_range range = mw_range_starting(vocab, text, length);
    size_t end = mw_range_exact_end(vocab, range, length);
    /* Byte-fallback tokens come early in a vocabulary, and the ordinary twin is the one in use. */
    if (end > range.begin)
        return vocab->sorted[end - 1];
    size_t unspelled = mw_range_exact_end(vocab, mw_whole_vocab(vocab), 0);
    for (size_t i = 0; i < unspelled; i++) {
        mw_piece piece = vocab->pieces[vocab->sorted[i]];
        if (piece.length == length && memcmp(piece.bytes, text, length) == 0)
            return vocab->sorted[i];
    }
    return MW_NO_TOKEN;
}

/* The first position whose byte at `depth` is at least `byte`; a token that has ended counts -1. */
static size_t lower_bound(const mw_vocab *vocab, mw_range range, size_t depth, int byte) {
    while (range.begin < range.end) {
        size_t middle = range.begin + (range.end - range.begin) / 2;
        mw_token id = vocab->sorted[middle];
        if (mw_spelled_length(vocab, id) <= depth ||
            (unsigned char)vocab->pieces[id].bytes[depth] < byte)
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

mw_range mw_range_narrow(const mw_vocab *vocab, mw_range range, size_t depth, unsigned char byte) {
    range.begin = lower_bound(vocab, range, depth, byte);
    range.end = lower_bound(vocab, range, depth, byte + 1);
    return range;
}

size_t mw_range_exact_end(const mw_vocab *vocab, mw_range range, size_t depth) {
    return lower_bound(vocab, range, depth, 0);
}

mw_range mw_range_first_group(const mw_vocab *vocab, mw_range range, size_t depth,
                              unsigned char *byte) {
    *byte = (unsigned char)vocab->pieces[vocab->sorted[range.begin]].bytes[depth];
    range.end = lower_bound(vocab, range, depth, *byte + 1);
    return range;
}

mw_range mw_range_starting(const mw_vocab *vocab, const char *prefix, size_t length) {
    mw_range range = mw_whole_vocab(vocab);
    for (size_t depth = 0; depth < length && range.begin < range.end; depth++)
        range = mw_range_narrow(vocab, range, depth, (unsigned char)prefix[depth]);
    return range;
}

bool mw_tokens_along(const mw_vocab *vocab, const char *rest, size_t length, mw_tokens *ids,
                     mw_range *range) {
    *range = mw_whole_vocab(vocab);
    for (size_t depth = 1; depth <= length && range->begin < range->end; depth++) {
        *range = mw_range_narrow(vocab, *range, depth - 1, (unsigned char)rest[depth - 1]);
        size_t exact = mw_range_exact_end(vocab, *range, depth) - range->begin;
        if (!MW_APPEND(ids, vocab->sorted + range->begin, exact))
            return false;
    }
    return true;
}

bool mw_append_spelling(const mw_vocab *vocab, const mw_token *ids, size_t count, mw_bytes *text) {
    for (size_t i = 0; i < count; i++)
        if (!MW_APPEND(text, vocab->pieces[ids[i]].bytes, mw_spelled_length(vocab, ids[i])))
            return false;
    return true;
}

mw_status mw_check_ids(const mw_token *ids, size_t count, size_t vocab_size, const char *what,
                       mw_error *error) {
    if (count && !ids)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s: ids are NULL", what);
    for (size_t i = 0; i < count; i++)
        if (ids[i] < 0 || (size_t)ids[i] >= vocab_size)
            return mw_fail(error, MW_ERROR_ARGUMENT,
                           "%s: token id %d is outside the vocabulary (0 to %zu)", what, ids[i],
                           vocab_size - 1);
    return MW_OK;
}
