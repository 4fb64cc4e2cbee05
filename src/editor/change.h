/* What an edit of a line comes to, and where else in a line it would apply. */
#ifndef MW_CHANGE_H
#define MW_CHANGE_H

#include "base/base.h"

/* The line was `left`, `old`, `right`. None of them ends inside a word. */
typedef struct {
    mw_text left, old, new, right;
    mw_text call;   /* the function's name, if an argument was added at its end or its start */
    bool is_rename; /* `old` is one word, and is changed wherever it stands in a line */
} mw_change;

/* False if nothing can be learnt, as from a change of blanks or a line that is new. */
bool mw_find_change(mw_text old_line, mw_text new_line, mw_change *found);
/* The same for all changes that do the same thing. */
uint64_t mw_change_hash(const mw_change *c);

/* How well a match agrees with an example, in words and marks on each side. */
typedef struct {
    size_t left, right;
    bool is_whole_line;
} mw_agreement;

/* The first offset from `from` on where it applies, or SIZE_MAX. */
size_t mw_find_match(const mw_change *c, mw_text line, size_t from, mw_agreement *found);
/* Appends the line as it would be, if the change were made at that offset. */
bool mw_make_change(const mw_change *c, mw_text line, size_t at, mw_bytes *made);

#endif
