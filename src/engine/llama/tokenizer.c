#include "engine/llama/tokenizer.h"

#ifdef MW_WITH_UTF8PROC
#include <utf8proc.h>
#endif

#include "text/utf8.h"

/* ---- Text between markers ---- */

/* std::regex recurses for each character of a match, so a long run overflows the stack. */
enum {
    LONGEST_RUN = 1024
};

/* 1 for what is surely a letter, 2 for what surely is not, 0 for a digit or if it is unclear. Going
 * from one to the other ends any match. */
static int character_class(const unsigned char *at) {
    if (*at >= '0' && *at <= '9')
        return 0;
    if (*at < 0x80)
        return (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z' ? 1 : 2;
    if ((*at >= 0xC4 && *at <= 0xC9) || *at == 0xD0 || *at == 0xD1 || (*at >= 0xE5 && *at <= 0xEC))
        return 1;
    return *at == 0xE3 && at[1] == 0x80 && at[2] <= 0x82 ? 2 : 0;
}

/* How much of the text has no run too long to tokenize in one call. */
static size_t safe_length(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    int class = 0;
    for (size_t i = 0, run_start = 0; i < length; i++) {
        if (mw_is_continuation(text[i]))
            continue;
        if (i - run_start >= LONGEST_RUN)
            return i;
        int next = character_class(bytes + i);
        if (next && next != class) {
            class = next;
            run_start = i;
        }
    }
    return length;
}

static bool call_llama(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                       mw_tokens *ids) {
    for (size_t at = 0, part; at < length; at += part) {
        part = tokenizer->splits_runs ? safe_length(text + at, length - at) : length;
        int32_t added = -(int32_t)part - 4;
        while (added < 0) { /* it says how much room it needs */
            if (added == INT32_MIN || !MW_RESERVE(ids, ids->count + (size_t)-added))
                return false;
            added = mw_nothrow_tokenize(tokenizer->tokens, text + at, (int32_t)part,
                                        ids->at + ids->count, -added, false);
        }
        ids->count += (size_t)added;
    }
    return true;
}

static bool add_composed(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                         mw_tokens *ids) {
#ifdef MW_WITH_UTF8PROC
    if (tokenizer->composes) {
        utf8proc_uint8_t *composed = NULL;
        utf8proc_ssize_t size =
            utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &composed,
                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
        bool added = size >= 0 && call_llama(tokenizer, (char *)composed, (size_t)size, ids);
        free(composed);
        return added;
    }
#endif
    return call_llama(tokenizer, text, length, ids);
}

static bool add_text(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                     bool spaced, mw_tokens *ids) {
    if (!length)
        return true;
    if (!spaced || text[0] == ' ' || (length >= 3 && !memcmp(text, "▁", 3)))
        return add_composed(tokenizer, text, length, ids);
    mw_bytes led = {0};
    bool added = MW_PUSH(&led, ' ') && MW_APPEND(&led, text, length) &&
                 add_composed(tokenizer, led.at, led.count, ids);
    free(led.at);
    return added;
}

/* ---- Markers ---- */

const mw_marker *mw_marker_at(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                              bool controls, size_t *name_length) {
    const mw_marker *found = NULL;
    uint32_t state = 0;
    for (size_t size = 1; size <= length; size++) {
        if (!(state = mw_matcher_extend(&tokenizer->names, state, text[size - 1])))
            break;
        const mw_matcher_state *at = &tokenizer->names.at[state];
        if (at->match_length == size && (controls || !tokenizer->markers.at[at->match].control)) {
            found = &tokenizer->markers.at[at->match];
            *name_length = size;
        }
    }
    return found;
}

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

typedef struct {
    const mw_llama_tokenizer *tokenizer;
    const char *text;
    size_t start;   /* of the text that is not tokenized yet */
    bool continues; /* that text follows other text, and no marker */
    mw_tokens *ids;
} scan;

static bool flush(scan *s, size_t end) {
    mw_space_rule rule = s->tokenizer->space;
    bool spaced = rule == MW_SPACE_FIRST ? s->start == 0 : rule == MW_SPACE_EACH && !s->continues;
    return add_text(s->tokenizer, s->text + s->start, end - s->start, spaced, s->ids);
}

/* Where to go on after a name that stays text; 0 after a failure. libllama would find a marker that
 * is no control token even so, unless it gets the name in two parts. */
static size_t pass_over(scan *s, const mw_marker *marker, size_t at, size_t end) {
    do
        at++;
    while (at < end && mw_is_continuation(s->text[at]));
    if (marker->control)
        return at;
    if (!flush(s, at))
        return 0;
    s->start = at;
    s->continues = true;
    return at;
}

/* Where to go on after a marker; 0 after a failure. */
static size_t take_marker(scan *s, const mw_marker *marker, size_t at, size_t after, size_t end) {
    while (marker->strips_left && at > s->start && is_space(s->text[at - 1]))
        at--;
    if (!flush(s, at) || !MW_PUSH(s->ids, marker->id))
        return 0;
    while (marker->strips_right && after < end && is_space(s->text[after]))
        after++;
    s->start = after;
    s->continues = false;
    return after;
}

bool mw_llama_tokenize(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                       bool controls, const bool *quoted, mw_tokens *ids) {
    scan s = {.tokenizer = tokenizer, .text = text, .ids = ids};
    for (size_t at = 0, size; at < length;) {
        const mw_marker *marker = mw_marker_at(tokenizer, text + at, length - at, controls, &size);
        if (!marker)
            at++;
        else if (quoted && (marker->control || marker->structural) &&
                 memchr(quoted + at, true, size))
            at = pass_over(&s, marker, at, length);
        else
            at = take_marker(&s, marker, at, at + size, length);
        if (!at)
            return false;
    }
    return flush(&s, length);
}
