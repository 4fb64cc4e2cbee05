/* One search for secret values, and what its two halves share. A false alarm loses one repeat and a
 * miss loses a key, so both lean towards blanking. */
#ifndef MW_BLANKING_H
#define MW_BLANKING_H

#include "text/characters.h"
#include "text/secrets.h"

enum {
    MW_SECRET_REACH = 4096 /* bytes from a name to the start of its value */
};

typedef struct {
    mw_text text;
    size_t begin, end; /* the part of it that is shared */
    char *shared;      /* a copy of that part */
} mw_blanking;

static inline void mw_blank(const mw_blanking *b, size_t begin, size_t end) {
    begin = MW_MAX(begin, b->begin);
    end = MW_MIN(end, b->end);
    if (begin < end)
        memset(b->shared + (begin - b->begin), MW_BLANKED, end - begin);
}

/* Zero past either end of the text. */
static inline char mw_byte_at(mw_text text, size_t at) {
    if (at >= text.length)
        return '\0';
    return text.bytes[at];
}

static inline bool mw_is_among(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

static inline bool mw_stands_at(mw_text text, size_t at, const char *word) {
    return at <= text.length && strlen(word) <= text.length - at &&
           !memcmp(text.bytes + at, word, strlen(word));
}

static inline bool mw_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool mw_is_upper(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

static inline bool mw_is_lower(char byte) {
    return byte >= 'a' && byte <= 'z';
}

static inline bool mw_is_alphanumeric(char byte) {
    return mw_is_digit(byte) || mw_is_upper(byte) || mw_is_lower(byte);
}

static inline char mw_lower(char byte) {
    return (char)(mw_is_upper(byte) ? byte - 'A' + 'a' : byte);
}

/* A notebook's code is in JSON strings, where a line ends in a backslash and an `n`. */
static inline bool mw_is_escaped_break(mw_text text, size_t at) {
    return mw_byte_at(text, at) == '\\' && mw_byte_at(text, at + 1) == 'n';
}

/* Values that their own shape gives away: tokens, random runs, keys and the passwords in URLs. */
void mw_blank_by_shape(const mw_blanking *b);
/* Values that are given to a name which speaks of a secret. */
void mw_blank_by_name(const mw_blanking *b);

#endif
