/* What the text around the cursor asks of a suggestion. */
#ifndef MW_SURROUNDINGS_H
#define MW_SURROUNDINGS_H

#include "text/characters.h"

/* Brackets and quotes, followed through a text. */
typedef struct {
    int depth[MW_BRACKET_KINDS];
    uint32_t quote; /* of the string that is open, or 0 */
    bool escaped;
} mw_nesting;

/* Takes in the character at `at`. Brackets count inside strings too, so that a quotation mark that
 * was misread can hide none. */
void mw_nesting_step(mw_nesting *nesting, mw_text text, size_t at);

typedef struct {
    mw_bytes before; /* the last lines, up to the cursor */
    size_t line;     /* where the cursor's line starts in them */
    mw_bytes after;
    mw_text rest;      /* of the cursor's line, less blanks at its end */
    mw_text next_line; /* the first later one that is not blank */

    uint32_t quote; /* of the string that the cursor is in, or 0 */
    bool rest_closes_quote;
    int may_close[MW_BRACKET_KINDS]; /* brackets that are open, and that nothing later closes */
    bool rest_has_words;             /* and no closer stands between them and the cursor */
    const char *line_end;
} mw_surroundings;

bool mw_surroundings_read(mw_surroundings *around, mw_text before, mw_text after);
void mw_surroundings_release(mw_surroundings *around);

#endif
