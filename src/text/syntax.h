/* Strings, comments and brackets, as each language has them. */
#ifndef MW_SYNTAX_H
#define MW_SYNTAX_H

#include "text/characters.h"

/* Spaces separate the items of each list. */
typedef struct {
    const char *names; /* extensions, whole file names, and editors' names for it */
    const char *line_comments;
    const char *block_comment[2];
    const char *quotes;      /* of strings that end with their line */
    const char *long_quotes; /* of those that need not */
    bool has_characters;     /* 'x' is one, and any other apostrophe opens nothing */
} mw_language;

/* By the editor's name for it, or else by the file's. NULL for prose, and for any other language.
 */
const mw_language *mw_language_of(mw_text name, mw_text filename);
bool mw_is_json(const mw_language *language);

/* Where a reader stands in a text. */
typedef struct {
    const mw_language *language;
    mw_text closer; /* of the string or comment that it is in; of a line's comment, "\n" */
    bool in_comment, ends_with_line, escaped;
    size_t skipped; /* bytes that belong to the mark that was last read */

    /* Since the reading began. */
    int open[MW_BRACKET_KINDS];   /* brackets that it has opened, and not closed */
    int closed[MW_BRACKET_KINDS]; /* those that were open before, and that it has closed */
    bool has_entered;             /* the string or comment that it is in */
} mw_nesting;

/* Takes in the character at `at`. Brackets count in code, and in the string or comment in which the
 * reading began. Without a language they always do, so that a misread quote can hide none. */
void mw_nesting_step(mw_nesting *nesting, mw_text text, size_t at);
void mw_nesting_read(mw_nesting *nesting, mw_text text);
/* Begins a new reading at the same place. */
mw_nesting mw_nesting_from(mw_nesting nesting);
/* Whether it has closed all that it has opened. */
bool mw_is_balanced(const mw_nesting *nesting);

static inline bool mw_in_string(const mw_nesting *nesting) {
    return nesting->closer.length && !nesting->in_comment;
}

#endif
