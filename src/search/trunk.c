/* The tokenizer is a black box. It is shown witnesses, which are the prompt with various
 * continuations, and the trunk is what their tokens agree on short of the cursor. */
#include "search/trunk.h"

enum {
    WITNESSES_PER_OFFSET = 8,
    WIDEST_WINDOW = 2048,
    QUICK_BYTES = 256 /* witnesses in a window of this size take no time worth interrupting */
};

typedef struct {
    const char *bytes;
    size_t length;
} extension;

typedef struct {
    const mw_work *work;
    const mw_vocab *vocab;
    const mw_tokens *prompt;
    size_t floor;
    mw_bytes text;   /* what the tokens from `floor` on spell */
    size_t earliest; /* offset in it from which one token could reach the cursor */
    MW_ARRAY(extension) extensions;
    size_t window, window_offset;
    mw_tokens scratch;
    mw_error *error;
} settling;

static bool add_extension(settling *s, const char *bytes, size_t length) {
    for (size_t i = 0; i < s->extensions.count; i++)
        if (s->extensions.at[i].length == length &&
            !memcmp(s->extensions.at[i].bytes, bytes, length))
            return true;
    return MW_PUSH(&s->extensions, ((extension){bytes, length}));
}

/* Low ids are early merges, which are the likeliest to pull bytes away from their neighbours. */
static size_t lowest_ids(const mw_vocab *vocab, mw_range range, mw_token *lowest) {
    size_t count = 0;
    for (size_t at = range.begin; at < range.end; at++) {
        mw_token id = vocab->sorted[at];
        if (count == WITNESSES_PER_OFFSET && id > lowest[count - 1])
            continue;
        count += count < WITNESSES_PER_OFFSET;
        size_t i = count - 1;
        for (; i > 0 && lowest[i - 1] > id; i--)
            lowest[i] = lowest[i - 1];
        lowest[i] = id;
    }
    return count;
}

static bool choose_extensions(settling *s) {
    bool stored = add_extension(s, "", 0);
    for (const char *byte = "a0 \n"; *byte; byte++)
        if (s->vocab->spellable[(unsigned char)*byte])
            stored = stored && add_extension(s, byte, 1);
    s->earliest = s->text.count - 1;
    for (size_t typed = 1; typed <= MW_MIN(s->text.count, s->vocab->longest); typed++) {
        size_t offset = s->text.count - typed;
        mw_token lowest[WITNESSES_PER_OFFSET];
        size_t count =
            lowest_ids(s->vocab, mw_range_starting(s->vocab, s->text.at + offset, typed), lowest);
        for (size_t i = 0; i < count; i++) {
            mw_piece piece = s->vocab->pieces[lowest[i]];
            stored = stored && add_extension(s, piece.bytes + typed, piece.length - typed);
            s->earliest = offset;
        }
    }
    return stored;
}

static void widen_window(settling *s, size_t tokens) {
    for (; tokens && s->window > s->floor; tokens--)
        s->window_offset -= mw_spelled_length(s->vocab, s->prompt->at[--s->window]);
}

static mw_status encode_window(settling *s, extension added) {
    size_t length = s->text.count - s->window_offset;
    MW_ALLOCATED(MW_APPEND(&s->text, added.bytes, added.length), s->error);
    s->text.count -= added.length;
    s->scratch.count = 0;
    mw_text witness = {s->text.at + s->window_offset, length + added.length};
    return mw_memo_encode(s->work->memo, mw_scope(s->work), s->vocab, witness, &s->scratch,
                          s->error);
}

static size_t agreeing_tokens(const settling *s) {
    return mw_common_tokens(s->scratch.at, s->scratch.count, s->prompt->at + s->window,
                            s->prompt->count - s->window);
}

/* Widens the window until it tokenizes as the whole prompt did. One of fixed length would go wrong
 * inside runs. */
static mw_status find_window(settling *s, bool *found) {
    for (size_t step = 2;; step *= 2) {
        widen_window(s, step);
        MW_TRY(encode_window(s, (extension){"", 0}));
        *found = s->scratch.count == s->prompt->count - s->window &&
                 agreeing_tokens(s) == s->scratch.count;
        if (*found || s->window == s->floor)
            return MW_OK;
    }
}

static void drop_tokens_reaching_cursor(settling *s) {
    size_t kept = 0, end = s->window_offset;
    while (kept < s->scratch.count &&
           (end += mw_spelled_length(s->vocab, s->scratch.at[kept])) < s->text.count)
        kept++;
    s->scratch.count = kept;
}

static mw_status settle(settling *s, size_t *trunk, mw_witnesses *witnesses) {
    MW_ALLOCATED(mw_append_spelling(s->vocab, s->prompt->at + s->floor, s->prompt->count - s->floor,
                                    &s->text),
                 s->error);
    if (!s->text.count)
        return MW_OK;
    MW_ALLOCATED(choose_extensions(s), s->error);
    s->window = s->prompt->count;
    s->window_offset = s->text.count;
    while (s->window_offset > s->earliest)
        widen_window(s, 1);
    size_t before_any_cover = s->window;
    bool found;
    MW_TRY(find_window(s, &found));
    if (!found) { /* the tokenizer does not give back its own spelling, so witnesses say nothing */
        *trunk = before_any_cover;
        return MW_OK;
    }
    witnesses->start = s->window;
    for (size_t i = 0; i < s->extensions.count; i++) {
        if (s->text.count - s->window_offset > QUICK_BYTES)
            MW_TRY(mw_check_interruption(s->work));
        if (i > 0) /* the first is the prompt itself, which is still at hand */
            MW_TRY(encode_window(s, s->extensions.at[i]));
        drop_tokens_reaching_cursor(s);
        *trunk = MW_MIN(*trunk, s->window + agreeing_tokens(s));
        MW_ALLOCATED(MW_APPEND(&witnesses->paths, s->scratch.at, s->scratch.count), s->error);
        MW_ALLOCATED(MW_PUSH(&witnesses->paths, MW_NO_TOKEN), s->error);
    }
    return MW_OK;
}

mw_status mw_settle_trunk(const mw_work *work, const mw_tokens *prompt, size_t floor, size_t *trunk,
                          mw_witnesses *witnesses) {
    size_t nearest = prompt->count - MW_MIN(prompt->count, WIDEST_WINDOW);
    settling s = {.work = work,
                  .vocab = work->vocab,
                  .prompt = prompt,
                  .floor = MW_MAX(floor, nearest),
                  .error = work->error};
    *trunk = prompt->count;
    mw_status status = settle(&s, trunk, witnesses);
    free(s.text.at);
    free(s.extensions.at);
    free(s.scratch.at);
    return status;
}
