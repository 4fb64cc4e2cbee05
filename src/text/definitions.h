/* Which name a line of code defines, by the keywords and layouts that languages share. It reads one
 * line at a time and parses nothing, so it works on a file that is half written. */
#ifndef MW_DEFINITIONS_H
#define MW_DEFINITIONS_H

#include "text/characters.h"

typedef enum {
    MW_DEFINES_NOTHING,
    MW_DEFINES_FUNCTION,
    MW_DEFINES_TYPE,
    MW_DEFINES_VARIABLE, /* or assigns to one */
    MW_DEFINES_MEMBER    /* as `self.name =` does */
} mw_definition_kind;

typedef struct {
    mw_definition_kind kind;
    mw_text name;     /* a part of the line */
    bool has_keyword; /* such as `def` or `class`; without one, a language may allow overloads */
} mw_definition;

mw_definition mw_definition_in(mw_text line);

/* The word that starts there, which is empty if none does. */
mw_text mw_word_at(mw_text text, size_t at);
/* `list` has spaces between its words. */
bool mw_is_word_in(const char *list, mw_text word);

static inline size_t mw_indent_of(mw_text line) {
    return mw_skip_blanks(line, 0);
}

static inline bool mw_is_blank_line(mw_text line) {
    return mw_indent_of(line) == line.length;
}

/* The start of the line before the one that starts at `line`, which must not be the first. */
size_t mw_previous_line(mw_text text, size_t line);
/* The start of the nearest line above that is less indented, or SIZE_MAX. A line that starts with a
 * closing bracket only ends a long header, so it is passed over. */
size_t mw_enclosing_line(mw_text text, size_t line);
/* Where the lines end that are deeper than this one. */
size_t mw_body_end(mw_text text, size_t line);

#endif
