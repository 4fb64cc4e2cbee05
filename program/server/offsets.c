#include "offsets.h"

#include "replies.h"
#include "text/utf8.h"

/* The bytes that become one character. */
static size_t character_size(const char *text, size_t length) {
    for (size_t size = 1; size <= MW_MIN(length, 4); size++)
        if (mw_utf8_valid(text, size) == size)
            return size;
    return 1;
}

size_t character_at(text_cursor *cursor, mw_text text, size_t at) {
    while (cursor->bytes < text.length) {
        size_t size = character_size(text.bytes + cursor->bytes, text.length - cursor->bytes);
        if (cursor->bytes + size > at)
            break;
        cursor->bytes += size;
        cursor->characters++;
    }
    return cursor->characters;
}

static bool ends_with(const mw_bytes *text, size_t end, const char *bytes, size_t length) {
    return length <= end && memcmp(text->at + end - length, bytes, length) == 0;
}

/* The bytes of a token that ends at `end`, or false. SentencePiece may have added its first. */
static bool find_token(const mw_vocab *vocab, const mw_bytes *text, mw_piece piece, size_t end,
                       mw_range *range) {
    size_t added = vocab->adds_space && piece.length && piece.bytes[0] == ' ';
    for (size_t skipped = 0; skipped <= added; skipped++)
        if (ends_with(text, end, piece.bytes + skipped, piece.length - skipped)) {
            *range = (mw_range){end - (piece.length - skipped), end};
            return true;
        }
    return false;
}

/* From the end, since truncation may have dropped the start. */
static bool align(const mw_vocab *vocab, const mw_result *result, echoed_prompt *echo) {
    size_t end = echo->text.count;
    for (size_t i = result->prompt_length; i-- > echo->first;) {
        mw_piece piece = vocab->pieces[result->prompt[i]];
        if (i == 0 && result->notes & MW_NOTE_TRUNCATED && result->prompt[0] == mw_vocab_bos(vocab))
            end = MW_MIN(piece.length, echo->text.count);
        while (!find_token(vocab, &echo->text, piece, end, &echo->tokens.at[i])) {
            if (!end || vocab->spellable[(unsigned char)echo->text.at[end - 1]])
                return false;
            end--;
        }
        end = echo->tokens.at[i].begin;
    }
    return true;
}

/* Where the tokenizer changed the text, the tokens are only to be found in what they spell. */
static bool respell(const mw_vocab *vocab, const mw_result *result, echoed_prompt *echo) {
    echo->text.count = 0;
    for (size_t i = echo->first; i < result->prompt_length; i++) {
        size_t begin = echo->text.count;
        if (!append_names(vocab, result->prompt + i, 1, &echo->text))
            return false;
        echo->tokens.at[i] = (mw_range){begin, echo->text.count};
    }
    return true;
}

static bool has_added_bos(const api_call *call, const mw_result *result) {
    return result->prompt_length && call->plan->setup.prompt.added_bos;
}

bool echo_prompt(const mw_vocab *vocab, const api_call *call, const mw_result *result,
                 echoed_prompt *echo) {
    echo->first = has_added_bos(call, result);
    if (!MW_RESERVE(&echo->text, 1) || !MW_RESERVE(&echo->tokens, result->prompt_length) ||
        !append_names(vocab, call->ids.at, call->ids.count, &echo->text) ||
        !MW_APPEND(&echo->text, call->text.at, call->text.count))
        return false;
    if (!call->settings->prompt_logprobs)
        return true;
    echo->tokens.count = result->prompt_length;
    return align(vocab, result, echo) || respell(vocab, result, echo);
}

void echo_release(echoed_prompt *echo) {
    free(echo->text.at);
    free(echo->tokens.at);
}
