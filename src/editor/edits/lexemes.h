/* A text as lexemes: whole words, and each other byte by itself. */
#ifndef MW_EDITS_LEXEMES_H
#define MW_EDITS_LEXEMES_H

#include "text/definitions.h"

bool mw_is_lexeme_boundary(mw_text text, size_t at);
/* Cuts the first one off a text that is not empty, or the last. */
mw_text mw_take_lexeme(mw_text *text, bool from_end);
size_t mw_letters_in(mw_text text);
/* Whether the part stands there, in whole lexemes. */
bool mw_stands_at(mw_text text, size_t at, mw_text part);
/* Counts those on which two texts agree, from their starts or their ends, and adds their letters to
 * `letters`. Blanks must agree, and are not counted. */
size_t mw_count_agreeing(mw_text a, mw_text b, bool from_end, size_t *letters);
/* Whole lines, less the first one's indentation and the last one's end. */
mw_text mw_trimmed(mw_text lines);

#endif
