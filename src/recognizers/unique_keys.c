#include "recognizers/unique_keys.h"

#include "recognizers/key_trail.h"
#include "recognizers/reader.h"

enum {
    LONGEST_FORCED = 256
};

typedef struct {
    const mw_unique_keys *keys;
    mw_reader grammar;
    mw_key_trail trail;
    /* Dozens of tokens in one mask may have the same comma, which is judged once. */
    bool is_masking, comma_stands;
    uint32_t comma_after; /* the key before that comma, or 0 */
} state;

static void release(void *own) {
    state *s = own;
    mw_reader_close(&s->grammar);
    mw_key_trail_release(&s->trail);
    free(s);
}

static void *start(void *user) {
    state *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->keys = user;
    if (mw_key_trail_begin(&s->trail) &&
        mw_reader_open(&s->grammar, s->keys->grammar, NULL) == MW_OK)
        return s;
    release(s);
    return NULL;
}

/* ---- Steps ---- */

static void back(void *own, size_t count) {
    state *s = own;
    mw_key_trail_back(&s->trail, count);
    mw_reader_back_to(&s->grammar, s->trail.text.count);
}

/* By the grammar alone. */
static bool take(state *s, char byte) {
    bool is_taken =
        mw_reader_read(&s->grammar, (mw_text){&byte, 1}) && mw_key_trail_add(&s->trail, byte);
    mw_reader_back_to(&s->grammar, s->trail.text.count);
    return is_taken;
}

static bool is_at_key_end(const state *s) {
    return mw_last_key_step(&s->trail).stage == MW_AT_KEY_END;
}

static size_t forced(void *own, char *bytes, size_t room) {
    const state *s = own;
    return s->keys->grammar->forced(s->grammar.state, bytes, room);
}

/* The search follows only the keys that have been written, and ends at the first way out of them.
 */
static bool has_new_key_ahead(state *s) {
    if (!mw_may_repeat_key(&s->trail))
        return true;
    char sure[LONGEST_FORCED];
    size_t count = s->keys->grammar->forced ? forced(s, sure, sizeof sure) : 0, taken = 0;
    while (taken < count && !is_at_key_end(s) && take(s, sure[taken]))
        taken++;
    bool is_found = !mw_may_repeat_key(&s->trail);
    for (int byte = ' '; !is_found && !is_at_key_end(s) && byte < 256; byte++)
        if (take(s, (char)byte)) {
            is_found = has_new_key_ahead(s);
            back(s, 1);
        }
    back(s, taken);
    return is_found;
}

static bool stands(state *s) {
    mw_key_step last = mw_last_key_step(&s->trail);
    if (!s->is_masking || last.stage != MW_BEFORE_KEY || !last.earlier_key)
        return has_new_key_ahead(s);
    if (s->comma_after != last.earlier_key)
        s->comma_stands = has_new_key_ahead(s);
    s->comma_after = last.earlier_key;
    return s->comma_stands;
}

static bool step(void *own, unsigned char byte) {
    state *s = own;
    if (!take(s, (char)byte))
        return false;
    if (stands(s))
        return true;
    back(s, 1);
    return false;
}

static bool may_end(void *own) {
    return mw_reader_may_end(&((state *)own)->grammar);
}

static mw_status wait_for_grammar(void *own, mw_error *error) {
    return mw_reader_wait(&((state *)own)->grammar, error);
}

/* ---- Masks. Only a few of the grammar's tokens can lead to a key, and those are stepped. ---- */

static void try_token(state *s, mw_token token, uint32_t *bits) {
    if (token == MW_NO_TOKEN || !mw_mask_has(bits, (size_t)token))
        return;
    mw_text text = mw_new_text(s->keys->vocab, token, 0);
    size_t taken = 0;
    while (taken < text.length && step(s, (unsigned char)text.bytes[taken]))
        taken++;
    back(s, taken);
    if (taken < text.length)
        mw_mask_remove(bits, (size_t)token);
}

static void try_marks(state *s, uint32_t *bits) {
    const mw_vocab *vocab = s->keys->vocab;
    mw_key_step last = mw_last_key_step(&s->trail);
    bool in_value = last.json.inside && last.stage == MW_AMONG_VALUES;
    for (size_t i = 0; i < s->keys->marks->count; i++) {
        mw_token token = vocab->sorted[s->keys->marks->at[i]];
        mw_text text = mw_new_text(vocab, token, 0);
        bool has_quote = memchr(text.bytes, '"', text.length),
             has_comma = memchr(text.bytes, ',', text.length);
        if (in_value ? has_quote && has_comma : has_quote || has_comma)
            try_token(s, token, bits);
    }
}

/* The tokens that go on along a key that has been written. */
static void try_earlier_keys(state *s, uint32_t *bits) {
    mw_key_step last = mw_last_key_step(&s->trail);
    size_t length = s->trail.text.count - last.key;
    for (uint32_t at = last.earlier_key; at; at = s->trail.steps.at[at].earlier_key)
        for (size_t end = length + 1; end <= mw_key_ending_at(&s->trail, at).length; end++) {
            mw_text key = mw_key_ending_at(&s->trail, at); /* which a step may move */
            if (memcmp(key.bytes, s->trail.text.at + last.key, length) != 0)
                break;
            try_token(s, mw_vocab_find(s->keys->vocab, key.bytes + length, end - length), bits);
        }
}

static bool mask(void *own, uint32_t *bits) {
    state *s = own;
    if (!s->keys->grammar->mask || !s->keys->grammar->mask(s->grammar.state, bits))
        return false;
    s->is_masking = true;
    s->comma_after = 0;
    try_marks(s, bits);
    if (mw_last_key_step(&s->trail).stage == MW_IN_KEY)
        try_earlier_keys(s, bits);
    s->is_masking = false;
    return true;
}

mw_recognizer mw_unique_keys_recognizer(mw_unique_keys *keys) {
    return (mw_recognizer){.size = sizeof(mw_recognizer),
                           .user = keys,
                           .start = start,
                           .step = step,
                           .back = back,
                           .may_end = may_end,
                           .release = release,
                           .mask = mask,
                           .forced = keys->grammar->forced ? forced : NULL,
                           .wait = wait_for_grammar};
}
