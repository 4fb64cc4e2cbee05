/* The vocabulary, sorted by bytes so that the tokens with a given prefix form one range. */
#ifndef MW_VOCAB_H
#define MW_VOCAB_H

#include "text/markers.h"

struct mw_vocab {
    mw_tokenizer tokenizer;
    size_t size;
    mw_piece *pieces;
    char *arena;
    mw_token *sorted; /* by spelling and then id, so tokens without bytes come first */
    mw_tokens ends;
    mw_token fim[MW_FIM_MARKERS];        /* without a middle one, the suffix comes first */
    mw_token served_fim[MW_FIM_MARKERS]; /* those that llama-server would use */
    size_t longest;
    size_t longest_name; /* of a control token, or of text that may be a marker, like <tool_call> */
    bool spellable[256];
    bool adds_space;    /* the tokenizer puts a space before a text, as SentencePiece does */
    bool doubles_space; /* even before one that starts with a space */
};

/* Positions in `sorted`. */
typedef struct {
    size_t begin, end;
} mw_range;

/* How many bytes of text a token adds. */
static inline size_t mw_spelled_length(const mw_vocab *vocab, mw_token id) {
    return vocab->pieces[id].kind == MW_TOKEN_TEXT ? vocab->pieces[id].length : 0;
}

/* The text that a token adds after its first `typed` bytes. */
static inline mw_text mw_new_text(const mw_vocab *vocab, mw_token id, size_t typed) {
    size_t length = mw_spelled_length(vocab, id);
    return length ? (mw_text){vocab->pieces[id].bytes + typed, length - typed} : (mw_text){"", 0};
}

static inline mw_range mw_whole_vocab(const mw_vocab *vocab) {
    return (mw_range){0, vocab->size};
}

/* In a range whose tokens share `depth` bytes: those that go on with `byte`. */
mw_range mw_range_narrow(const mw_vocab *vocab, mw_range range, size_t depth, unsigned char byte);
/* In such a range: where the tokens of exactly `depth` bytes, which come first, end. */
size_t mw_range_exact_end(const mw_vocab *vocab, mw_range range, size_t depth);
/* In such a range, with none that short: the first token's next byte, and all that share it. */
mw_range mw_range_first_group(const mw_vocab *vocab, mw_range range, size_t depth,
                              unsigned char *byte);
mw_range mw_range_starting(const mw_vocab *vocab, const char *prefix, size_t length);
/* The tokens that spell a proper prefix of `rest` and then those that spell all of it, appended to
 * `ids`; and the range that starts with all of it. */
bool mw_tokens_along(const mw_vocab *vocab, const char *rest, size_t length, mw_tokens *ids,
                     mw_range *range);

bool mw_append_spelling(const mw_vocab *vocab, const mw_token *ids, size_t count, mw_bytes *text);
mw_status mw_check_ids(const mw_token *ids, size_t count, size_t vocab_size, const char *what,
                       mw_error *error);

#endif
