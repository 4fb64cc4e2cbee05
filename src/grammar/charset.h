/* Sets of characters, as a regex's classes need them. */
#ifndef MW_CHARSET_H
#define MW_CHARSET_H

#include "grammar/writer.h"

enum {
    MW_LAST_CHARACTER = 0x10FFFF,
    MW_CHARSET_RANGES = 256
};

typedef struct {
    uint32_t first, last;
} mw_characters;

/* Sorted, and apart from each other. */
typedef struct {
    mw_characters at[MW_CHARSET_RANGES];
    size_t count;
    bool overflowed;
} mw_charset;

void mw_charset_add(mw_charset *set, uint32_t first, uint32_t last);
/* Adds what `other` holds, or all that it does not. */
void mw_charset_join(mw_charset *set, const mw_charset *other, bool inverted);
/* Writes one item for any of them, bare or as inside a JSON string. It must hold some
 * character, which a surrogate is not. */
void mw_charset_write(const mw_charset *set, bool in_json, mw_writer *w);

#endif
