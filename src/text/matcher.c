#include "text/matcher.h"

bool mw_strings_add(mw_strings *strings, mw_text text) {
    return MW_RESERVE(&strings->ends, strings->ends.count + 1) && MW_RESERVE(&strings->bytes, 1) &&
           MW_APPEND(&strings->bytes, text.bytes, text.length) &&
           MW_PUSH(&strings->ends, (uint32_t)strings->bytes.count);
}

void mw_strings_release(mw_strings *strings) {
    free(strings->bytes.at);
    free(strings->ends.at);
    *strings = (mw_strings){0};
}

static uint32_t find_child(const mw_matcher *matcher, uint32_t state, unsigned char byte) {
    uint32_t child = matcher->at[state].child;
    while (child && matcher->at[child].byte != byte)
        child = matcher->at[child].sibling;
    return child;
}

uint32_t mw_matcher_step(const mw_matcher *matcher, uint32_t state, char byte) {
    for (;; state = matcher->at[state].fallback) {
        uint32_t child = find_child(matcher, state, (unsigned char)byte);
        if (child || !state)
            return child;
    }
}

uint32_t mw_matcher_extend(const mw_matcher *matcher, uint32_t state, char byte) {
    return find_child(matcher, state, (unsigned char)byte);
}

uint32_t mw_matcher_find(const mw_matcher *matcher, mw_text string) {
    uint32_t state = 0;
    for (size_t at = 0; at < string.length; at++)
        state = mw_matcher_extend(matcher, state, string.bytes[at]);
    return state;
}

static bool insert(mw_matcher *matcher, const char *bytes, uint32_t length, uint32_t index) {
    uint32_t state = 0;
    for (uint32_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        uint32_t child = find_child(matcher, state, byte);
        if (!child) {
            mw_matcher_state added = {
                .sibling = matcher->at[state].child, .depth = i + 1, .byte = byte};
            child = (uint32_t)matcher->count;
            if (!MW_PUSH(matcher, added))
                return false;
            matcher->at[state].child = child;
        }
        state = child;
    }
    matcher->at[state].match_length = length;
    matcher->at[state].match = index;
    return true;
}

/* Breadth first, so that every shorter state is ready when a longer one falls back on it. */
static bool link_fallbacks(mw_matcher *matcher) {
    uint32_t *queue = malloc(matcher->count * sizeof *queue);
    if (!queue)
        return false;
    queue[0] = 0;
    for (size_t next = 0, queued = 1; next < queued; next++) {
        uint32_t parent = queue[next];
        for (uint32_t i = matcher->at[parent].child; i; i = matcher->at[i].sibling) {
            mw_matcher_state *state = &matcher->at[i];
            if (parent)
                state->fallback =
                    mw_matcher_step(matcher, matcher->at[parent].fallback, (char)state->byte);
            if (!state->match_length) {
                state->match_length = matcher->at[state->fallback].match_length;
                state->match = matcher->at[state->fallback].match;
            }
            queue[queued++] = i;
        }
    }
    free(queue);
    return true;
}

bool mw_matcher_build(mw_matcher *matcher, const mw_strings *strings) {
    if (!MW_PUSH(matcher, (mw_matcher_state){0}))
        return false;
    for (uint32_t i = 0, start = 0; i < strings->ends.count; start = strings->ends.at[i++])
        if (!insert(matcher, strings->bytes.at + start, strings->ends.at[i] - start, i))
            return false;
    return link_fallbacks(matcher);
}
