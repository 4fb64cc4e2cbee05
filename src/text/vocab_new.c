/* Makes a vocabulary from the caller's tokenizer, and frees it. */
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

/* Those of the first family that the vocabulary has. One that is missing is MW_NO_TOKEN. */
static void find_fim_markers(mw_vocab *vocab) {
    mw_token *ids = vocab->fim;
    const char *const *names;
    for (size_t family = 0; (names = mw_fim_names(family)); family++) {
        for (size_t i = 0; i < MW_FIM_MARKERS; i++)
            ids[i] = names[i] ? mw_vocab_find(vocab, names[i], strlen(names[i])) : MW_NO_TOKEN;
        if (ids[MW_FIM_PREFIX] >= 0 && ids[MW_FIM_SUFFIX] >= 0 &&
            (ids[MW_FIM_MIDDLE] >= 0 || !names[MW_FIM_MIDDLE]))
            return;
    }
    for (size_t i = 0; i < MW_FIM_MARKERS; i++)
        ids[i] = MW_NO_TOKEN;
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
    find_fim_markers(*vocab);
    memcpy((*vocab)->served_fim, (*vocab)->fim, sizeof(*vocab)->fim);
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
