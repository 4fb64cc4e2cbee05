#include "typist.h"

#include "questions/inline/gain.h"
#include "text/syntax.h"
#include "text/utf8.h"

/* The longest start of the suggestion that is right, and that ends where a word of both does. */
static size_t right_words(mw_text truth, mw_text suggestion, size_t *words) {
    size_t right =
        mw_common_bytes(truth.bytes, suggestion.bytes, MW_MIN(truth.length, suggestion.length));
    size_t taken = 0;
    *words = 0;
    for (size_t at = 1; at <= right; at++) {
        bool in_word =
            at < suggestion.length && mw_is_word_byte((unsigned char)suggestion.bytes[at]);
        if (mw_is_word_byte((unsigned char)suggestion.bytes[at - 1]) && !in_word) {
            taken = at;
            ++*words;
        }
    }
    return taken;
}

size_t typist_key_length(mw_text truth) {
    if (mw_ends_line((unsigned char)*truth.bytes))
        return mw_skip_blanks(truth, mw_next_line(truth, 0));
    return mw_character_at(truth, 0).length;
}

size_t typist_press(typist_tally *tally, mw_text truth, mw_text suggestion, bool by_words) {
    bool right = suggestion.length <= truth.length &&
                 !memcmp(suggestion.bytes, truth.bytes, suggestion.length);
    size_t keys = 1, written = right ? suggestion.length : 0;
    if (!right)
        tally->wrong++;
    if (!right && by_words)
        written = right_words(truth, suggestion, &keys);
    if (!written) {
        tally->characters++;
        tally->keys++;
        return typist_key_length(truth);
    }
    size_t characters = mw_keys_to_type(mw_part(truth, 0, written));
    tally->keys += keys;
    tally->characters += characters;
    if (right) {
        tally->tabs++;
        tally->taken += characters;
        if (mw_line_end(suggestion, 0) < suggestion.length)
            tally->tabs_with_lines++;
    }
    return written;
}

size_t typist_closers(mw_text line, char *closers, size_t room) {
    static const char pairs[] = "()[]{}";
    mw_nesting nesting = {0};
    size_t count = 0;
    for (size_t at = 0; at < line.length; at += mw_character_at(line, at).length) {
        const char *bracket =
            mw_in_string(&nesting) ? NULL : memchr(pairs, line.bytes[at], sizeof pairs - 1);
        if (bracket && (bracket - pairs) % 2 == 0 && count + 1 < room)
            closers[count++] = bracket[1];
        else if (bracket && count && closers[count - 1] == *bracket)
            count--;
        mw_nesting_step(&nesting, line, at);
    }
    if (mw_in_string(&nesting) && count < room)
        closers[count++] = *nesting.closer.bytes;
    for (size_t i = 0; i < count / 2; i++) {
        char swapped = closers[i];
        closers[i] = closers[count - 1 - i];
        closers[count - 1 - i] = swapped;
    }
    return count;
}
