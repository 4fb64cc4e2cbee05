/* A recognizer's state, with what the core does to every recognizer: bans, phrases, grammars and a
 * caller's own. */
#ifndef MW_READER_H
#define MW_READER_H

#include "text/vocab.h"

typedef struct {
    const mw_recognizer *rule;
    void *state;   /* NULL unless it is open */
    size_t length; /* of the text that it has taken */
} mw_reader;

mw_status mw_reader_open(mw_reader *reader, const mw_recognizer *rule, mw_error *error);
void mw_reader_close(mw_reader *reader);

/* Takes as much of the text as it can, and returns whether that was all. */
bool mw_reader_read(mw_reader *reader, mw_text text);
void mw_reader_back_to(mw_reader *reader, size_t length);
/* How many of the text's bytes it would take. */
size_t mw_reader_reach(mw_reader *reader, mw_text text);

static inline bool mw_reader_may_end(const mw_reader *reader) {
    return reader->rule->may_end(reader->state);
}

/* MW_RUNNING until it can give its mask at once. */
static inline mw_status mw_reader_wait(const mw_reader *reader, mw_error *error) {
    return reader->rule->wait ? reader->rule->wait(reader->state, error) : MW_OK;
}

/* Tries the bytes after the first `typed` of each token in the range, and calls `visit` with its
 * place in the sorted vocabulary, while the reader stands after it. Shared starts are read once. */
void mw_reader_scan(mw_reader *reader, const mw_vocab *vocab, mw_range range, size_t typed,
                    void (*visit)(void *user, size_t position, bool allowed), void *user);

/* A bit for each token. */
static inline size_t mw_mask_words(size_t tokens) {
    return (tokens + 31) / 32;
}

static inline bool mw_mask_has(const uint32_t *bits, size_t id) {
    return bits[id / 32] >> id % 32 & 1;
}

static inline void mw_mask_add(uint32_t *bits, size_t id) {
    bits[id / 32] |= 1U << id % 32;
}

static inline void mw_mask_remove(uint32_t *bits, size_t id) {
    bits[id / 32] &= ~(1U << id % 32);
}

/* The tokens with bytes that it would take. `by_steps` does without the recognizer's own mask. */
void mw_reader_mask(mw_reader *reader, const mw_vocab *vocab, bool by_steps, uint32_t *bits);
/* Lists the bytes that it would take, up to `most`, and returns how many. */
size_t mw_reader_next_bytes(mw_reader *reader, char *bytes, size_t most);
/* Reads the bytes that every allowed text goes on with, into `bytes` too, and returns how many. */
size_t mw_reader_read_forced(mw_reader *reader, char *bytes, size_t room);

#endif
