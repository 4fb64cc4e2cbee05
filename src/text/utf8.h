#ifndef MW_UTF8_H
#define MW_UTF8_H

#include "base/base.h"

/* The length of the longest prefix that is valid UTF-8. */
size_t mw_utf8_valid(const char *text, size_t length);
/* How many of the last bytes are the start of a character that more bytes could finish. */
size_t mw_utf8_unfinished(const char *text, size_t length);

/* The length of the byte-order mark that the text starts with: 3, or 0. */
static inline size_t mw_utf8_mark(const char *text, size_t length) {
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Takes that mark out, and puts a zero after the text, for which there must be room. */
static inline void mw_utf8_drop_mark(mw_bytes *text) {
    size_t mark = mw_utf8_mark(text->at, text->count);
    text->count -= mark;
    memmove(text->at, text->at + mark, text->count);
    text->at[text->count] = '\0';
}

static inline bool mw_is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

static inline bool mw_is_word_byte(unsigned char byte) {
    return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

#endif
