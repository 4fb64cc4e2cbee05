/* What the text around the cursor asks of a suggestion. */
#ifndef MW_SURROUNDINGS_H
#define MW_SURROUNDINGS_H

#include "questions/inline/defined.h"
#include "text/placeholders.h"
#include "text/syntax.h"

enum {
    MW_NEXT_LINES = 4
};

typedef struct {
    mw_bytes before; /* the last lines, up to the cursor */
    size_t line;     /* where the cursor's line starts in them */
    mw_bytes after;
    mw_text rest;                      /* of the cursor's line, less blanks at its end */
    mw_text next_lines[MW_NEXT_LINES]; /* the first later ones that are not blank */

    mw_nesting nesting; /* to read on from the cursor */
    bool rest_closes_quote;
    int may_close[MW_BRACKET_KINDS]; /* brackets that are open, and that nothing later closes */
    bool rest_has_words;             /* and no closer stands between them and the cursor */
    bool is_json, is_empty_body;
    mw_placeholders unwanted;
    mw_defined_names defined;
    char foreign_indent; /* a tab if the file indents only with spaces, or the reverse; or 0 */
    const char *line_end;
} mw_surroundings;

bool mw_surroundings_read(mw_surroundings *around, const mw_language *language, mw_text all,
                          mw_text after);
void mw_surroundings_release(mw_surroundings *around);

#endif
