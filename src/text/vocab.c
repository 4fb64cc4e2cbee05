#include "text/vocab.h"

#include "base/limits.h"
#include "text/encode.h"

typedef struct {
    const char *bytes;
    uint32_t length;
    mw_token id;
} spelling;

static int compare_spellings(const void *left, const void *right) {
    const spelling *a = left, *b = right;
    int order = memcmp(a->bytes, b->bytes, MW_MIN(a->length, b->length));
    if (order)
        return order;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return a->id - b->id;
}

static bool sort_tokens(mw_vocab *vocab) {
    spelling *all = malloc(vocab->size * sizeof *all);
    if (!all)
        return false;
    for (mw_token id = 0; id < (mw_token)vocab->size; id++)
        all[id] = (spelling){vocab->pieces[id].bytes, (uint32_t)mw_spelled_length(vocab, id), id};
    qsort(all, vocab->size, sizeof *all, compare_spellings);
    for (size_t i = 0; i < vocab->size; i++)
        vocab->sorted[i] = all[i].id;
    free(all);
    return true;
}

static bool copy_pieces(mw_vocab *vocab, const mw_piece *pieces) {
    char *next = vocab->arena;
    for (mw_token id = 0; id < (mw_token)vocab->size; id++) {
        mw_copy(next, pieces[id].bytes, pieces[id].length);
        vocab->pieces[id] = (mw_piece){next, pieces[id].length, pieces[id].kind};
        for (size_t i = 0; i < mw_spelled_length(vocab, id); i++)
            vocab->spellable[(unsigned char)next[i]] = true;
        vocab->longest = MW_MAX(vocab->longest, pieces[id].length);
        if (pieces[id].kind != MW_TOKEN_TEXT || (pieces[id].length && strchr("<[", *next)))
            vocab->longest_name = MW_MAX(vocab->longest_name, pieces[id].length);
        next += pieces[id].length;
        if (pieces[id].kind == MW_TOKEN_END && !MW_PUSH(&vocab->ends, id))
            return false;
    }
    return true;
}

static mw_status check_tokenizer(const mw_tokenizer *tokenizer, size_t *bytes, mw_error *error) {
    if (!tokenizer->pieces || !tokenizer->tokenize)
        return mw_fail(error, MW_ERROR_ARGUMENT, "a tokenizer needs pieces and a function");
    if (tokenizer->piece_count < 1 || tokenizer->piece_count > MW_MAX_VOCAB)
        return mw_fail(error, MW_ERROR_LIMIT, "a vocabulary must have 1 to %d tokens, got %zu",
                       MW_MAX_VOCAB, tokenizer->piece_count);
    if (tokenizer->bos != MW_NO_TOKEN)
        MW_TRY(mw_check_ids(&tokenizer->bos, 1, tokenizer->piece_count, "BOS", error));
    for (size_t id = 0; id < tokenizer->piece_count; id++) {
        if (tokenizer->pieces[id].length > MW_MAX_PIECE_BYTES)
            return mw_fail(error, MW_ERROR_LIMIT, "token %zu is longer than %d bytes", id,
                           MW_MAX_PIECE_BYTES);
        *bytes += tokenizer->pieces[id].length;
    }
    return MW_OK;
}

static mw_status build(mw_vocab *vocab, const mw_tokenizer *tokenizer, mw_error *error) {
    size_t bytes = 1;
    MW_TRY(mw_read_sized(&vocab->tokenizer, sizeof *tokenizer, tokenizer, "mw_tokenizer", error));
    MW_TRY(check_tokenizer(&vocab->tokenizer, &bytes, error));
    vocab->size = vocab->tokenizer.piece_count;
    vocab->pieces = calloc(vocab->size, sizeof *vocab->pieces);
    vocab->sorted = calloc(vocab->size, sizeof *vocab->sorted);
    vocab->arena = calloc(bytes, 1);
    MW_ALLOCATED(vocab->pieces && vocab->sorted && vocab->arena, error);
    MW_ALLOCATED(copy_pieces(vocab, vocab->tokenizer.pieces) && sort_tokens(vocab), error);
    vocab->tokenizer.pieces = vocab->pieces;
    return mw_probe_leading_space(vocab, error);
}

mw_status mw_vocab_new(const mw_tokenizer *tokenizer, mw_vocab **vocab, mw_error *error) {
    *vocab = calloc(1, sizeof **vocab);
    MW_ALLOCATED(*vocab, error);
    mw_status status = build(*vocab, tokenizer, error);
    if (status != MW_OK) {
        mw_vocab_free(*vocab);
        *vocab = NULL;
        return status;
    }
    mw_find_fim_markers(*vocab, (*vocab)->fim);
    return MW_OK;
}

void mw_vocab_free(mw_vocab *vocab) {
    if (!vocab)
        return;
    free(vocab->pieces);
    free(vocab->arena);
    free(vocab->sorted);
    free(vocab->ends.at);
    free(vocab);
}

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
