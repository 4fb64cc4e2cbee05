#include "text/encode.h"

#include "base/limits.h"
#include "text/utf8.h"

static mw_status call_tokenizer(const mw_vocab *vocab, const char *text, size_t length,
                                unsigned flags, mw_tokens *ids, mw_error *error) {
    const mw_tokenizer *tokenizer = &vocab->tokenizer;
    size_t count = length + 4;
    for (int attempt = 0; attempt < 2; attempt++) {
        size_t room = count;
        MW_ALLOCATED(MW_RESERVE(ids, ids->count + room), error);
        mw_token *added = ids->at + ids->count;
        if (!tokenizer->tokenize(tokenizer->user, text, length, flags & MW_PARSE_SPECIAL, added,
                                 room, &count))
            break;
        if (count <= room) {
            MW_TRY(mw_check_ids(added, count, vocab->size, "the tokenizer's output", error));
            ids->count += count;
            return MW_OK;
        }
    }
    return mw_fail(error, MW_ERROR_CALLBACK, "the tokenizer failed");
}

/* Drops the tokens from `first` on that spell up to a newline, if one of them ends with it. */
static bool drop_newline(const mw_vocab *vocab, mw_tokens *ids, size_t first) {
    for (size_t i = first; i < ids->count && i < first + 2; i++) {
        mw_piece piece = vocab->pieces[ids->at[i]];
        size_t space = piece.length && piece.bytes[0] == ' ';
        if (piece.length == space + 1 && piece.bytes[space] == '\n') {
            memmove(ids->at + first, ids->at + i + 1, (ids->count - i - 1) * sizeof *ids->at);
            ids->count -= i + 1 - first;
            return true;
        }
        if (piece.length != space)
            break;
    }
    return false;
}

/* A newline takes the space that the tokenizer would otherwise put before the text. */
static mw_status encode_valid(const mw_vocab *vocab, const char *text, size_t length,
                              unsigned flags, mw_tokens *ids, mw_error *error) {
    if (vocab->adds_space && (flags & MW_CONTINUING)) {
        char *led = malloc(length + 1);
        MW_ALLOCATED(led, error);
        led[0] = '\n';
        memcpy(led + 1, text, length);
        size_t first = ids->count;
        mw_status status = call_tokenizer(vocab, led, length + 1, flags, ids, error);
        free(led);
        if (status != MW_OK || drop_newline(vocab, ids, first))
            return status;
        ids->count = first;
    }
    return call_tokenizer(vocab, text, length, flags, ids, error);
}

/* Tokenizers replace broken UTF-8, so such bytes are spelled here, one token each. */
mw_status mw_encode(const mw_vocab *vocab, const char *text, size_t length, unsigned flags,
                    mw_tokens *ids, mw_error *error) {
    for (size_t at = 0; at < length; at++, flags |= MW_CONTINUING) {
        size_t valid = mw_utf8_valid(text + at, length - at);
        if (valid)
            MW_TRY(encode_valid(vocab, text + at, valid, flags, ids, error));
        at += valid;
        mw_token byte = at < length ? mw_vocab_find(vocab, text + at, 1) : MW_NO_TOKEN;
        if (byte != MW_NO_TOKEN)
            MW_ALLOCATED(MW_PUSH(ids, byte), error);
    }
    return MW_OK;
}

mw_status mw_check_text(const char *text, size_t length, const char *what, mw_error *error) {
    if (length && !text)
        return mw_fail(error, MW_ERROR_ARGUMENT, "%s is NULL", what);
    if (length > MW_MAX_PROMPT_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "%s has %zu bytes; the limit is %d", what, length,
                       MW_MAX_PROMPT_BYTES);
    return MW_OK;
}

mw_status mw_tokenize(const mw_vocab *vocab, const char *text, size_t length, unsigned flags,
                      mw_token **ids, size_t *count, mw_error *error) {
    mw_tokens tokens = {0};
    *ids = NULL;
    *count = 0;
    MW_TRY(mw_check_text(text, length, "the text", error));
    mw_status status = mw_encode(vocab, text, length, flags, &tokens, error);
    if (status != MW_OK) {
        free(tokens.at);
        return status;
    }
    *ids = tokens.at;
    *count = tokens.count;
    return MW_OK;
}

mw_status mw_probe_leading_space(mw_vocab *vocab, mw_error *error) {
    char letter = 'a';
    while (letter <= 'z' && mw_vocab_find(vocab, &letter, 1) == MW_NO_TOKEN)
        letter++;
    if (letter > 'z')
        return MW_OK;
    mw_tokens ids = {0};
    mw_status status = call_tokenizer(vocab, &letter, 1, 0, &ids, error);
    vocab->adds_space = status == MW_OK && ids.count && mw_spelled_length(vocab, ids.at[0]) &&
                        vocab->pieces[ids.at[0]].bytes[0] == ' ';
    ids.count = 0;
    if (vocab->adds_space)
        status = call_tokenizer(vocab, (char[]){' ', letter}, 2, 0, &ids, error);
    size_t spelled = 0;
    for (size_t i = 0; i < ids.count; i++)
        spelled += mw_spelled_length(vocab, ids.at[i]);
    vocab->doubles_space = spelled > 2;
    free(ids.at);
    return status;
}
