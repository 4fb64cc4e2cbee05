#include "text/utf8.h"

/* 0 for a byte that cannot start a character. */
static size_t character_length(unsigned char lead) {
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

/* The second byte's narrower ranges rule out overlong forms, surrogates and values past 10FFFF. */
static bool continues_well(const unsigned char *bytes, size_t count) {
    unsigned low = bytes[0] == 0xE0 ? 0xA0 : bytes[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = bytes[0] == 0xED ? 0x9F : bytes[0] == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < count; i++, low = 0x80, high = 0xBF)
        if (bytes[i] < low || bytes[i] > high)
            return false;
    return true;
}

size_t mw_utf8_valid(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t at = 0;
    while (at < length) {
        size_t size = character_length(bytes[at]);
        if (size != 1 && (!size || size > length - at || !continues_well(bytes + at, size)))
            break;
        at += size;
    }
    return at;
}

size_t mw_utf8_unfinished(const char *text, size_t length) {
    for (size_t count = 1; count <= 3 && count <= length; count++) {
        const unsigned char *start = (const unsigned char *)text + length - count;
        if (character_length(*start) > count && continues_well(start, count))
            return count;
    }
    return 0;
}
