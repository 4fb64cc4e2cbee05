#include "recognizers/reader.h"

#include "text/characters.h"

mw_status mw_reader_open(mw_reader *reader, const mw_recognizer *rule, mw_error *error) {
    *reader = (mw_reader){rule, rule->start(rule->user), 0};
    return reader->state ? MW_OK : mw_fail(error, MW_ERROR_CALLBACK, "a recognizer did not start");
}

void mw_reader_close(mw_reader *reader) {
    if (reader->state)
        reader->rule->release(reader->state);
    reader->state = NULL;
}

bool mw_reader_read(mw_reader *reader, mw_text text) {
    for (size_t at = 0; at < text.length; at++, reader->length++)
        if (!reader->rule->step(reader->state, (unsigned char)text.bytes[at]))
            return false;
    return true;
}

void mw_reader_back_to(mw_reader *reader, size_t length) {
    if (length >= reader->length)
        return;
    reader->rule->back(reader->state, reader->length - length);
    reader->length = length;
}

size_t mw_reader_reach(mw_reader *reader, mw_text text) {
    size_t length = reader->length;
    mw_reader_read(reader, text);
    size_t taken = reader->length - length;
    mw_reader_back_to(reader, length);
    return taken;
}

void mw_reader_scan(mw_reader *reader, const mw_vocab *vocab, mw_range range, size_t typed,
                    void (*visit)(void *user, size_t position, bool allowed), void *user) {
    size_t base = reader->length;
    mw_text last = {"", 0};
    for (size_t position = range.begin; position < range.end; position++) {
        mw_text text = mw_new_text(vocab, vocab->sorted[position], typed);
        size_t shared = 0, taken = reader->length - base;
        while (shared <= taken && shared < MW_MIN(text.length, last.length) &&
               text.bytes[shared] == last.bytes[shared])
            shared++;
        last = text;
        if (shared > taken) { /* it has the very byte that was refused */
            visit(user, position, false);
            continue;
        }
        mw_reader_back_to(reader, base + shared);
        visit(user, position, mw_reader_read(reader, mw_part(text, shared, text.length)));
    }
    mw_reader_back_to(reader, base);
}

typedef struct {
    const mw_vocab *vocab;
    uint32_t *bits;
} masking;

static void add_to_mask(void *user, size_t position, bool allowed) {
    const masking *m = user;
    if (allowed)
        mw_mask_add(m->bits, (size_t)m->vocab->sorted[position]);
}

void mw_reader_mask(mw_reader *reader, const mw_vocab *vocab, bool by_steps, uint32_t *bits) {
    mw_range text = {mw_range_exact_end(vocab, mw_whole_vocab(vocab), 0), vocab->size};
    if (by_steps || !reader->rule->mask || !reader->rule->mask(reader->state, bits)) {
        memset(bits, 0, mw_mask_words(vocab->size) * sizeof *bits);
        mw_reader_scan(reader, vocab, text, 0, add_to_mask, &(masking){vocab, bits});
    }
    for (const mw_token *id = vocab->sorted; id < vocab->sorted + text.begin; id++)
        mw_mask_remove(bits, (size_t)*id);
    if (vocab->size % 32)
        bits[vocab->size / 32] &= (1U << vocab->size % 32) - 1;
}

size_t mw_reader_next_bytes(mw_reader *reader, char *bytes, size_t most) {
    size_t count = 0;
    for (int value = 0; value < 256 && count < most; value++) {
        char byte = (char)value;
        if (mw_reader_reach(reader, (mw_text){&byte, 1}))
            bytes[count++] = byte;
    }
    return count;
}

size_t mw_reader_read_forced(mw_reader *reader, char *bytes, size_t room) {
    const mw_recognizer *rule = reader->rule;
    size_t known = rule->forced ? rule->forced(reader->state, bytes, room) : room, count = 0;
    for (; count < MW_MIN(known, room) && !mw_reader_may_end(reader); count++) {
        char next[2];
        if (!rule->forced && mw_reader_next_bytes(reader, next, 2) != 1)
            break;
        if (!rule->forced)
            bytes[count] = next[0];
        if (!mw_reader_read(reader, (mw_text){bytes + count, 1}))
            break;
    }
    return count;
}
