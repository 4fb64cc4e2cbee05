/* Whole words in any letter case, as a stream of symbols that a plain matcher can search: the text
 * in lower case, with a mark before and after each word. */
#ifndef MW_SYMBOLS_H
#define MW_SYMBOLS_H

#include "base/base.h"

/* No UTF-8 text has these bytes. */
#define MW_WORD_START '\xFE'
#define MW_WORD_END '\xFF'

enum {
    MW_MOST_SYMBOLS = 8 /* that one byte gives */
};

typedef struct {
    char cut[4]; /* a character's bytes so far, and zeros */
    uint8_t cut_length;
    bool in_word;
} mw_symbolizer;

/* Returns how many symbols it wrote. */
size_t mw_symbolize(mw_symbolizer *symbolizer, char byte, char *symbols);
/* Appends the symbols of a whole phrase. */
bool mw_symbolize_phrase(mw_text phrase, mw_bytes *symbols);

#endif
