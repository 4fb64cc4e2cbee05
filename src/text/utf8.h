#ifndef MW_UTF8_H
#define MW_UTF8_H

#include "base/base.h"

/* The length of the longest prefix that is valid UTF-8. */
size_t mw_utf8_valid(const char *text, size_t length);
/* How many of the last bytes are the start of a character that more bytes could finish. */
size_t mw_utf8_unfinished(const char *text, size_t length);

static inline bool mw_is_word_byte(unsigned char byte) {
    return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

#endif
