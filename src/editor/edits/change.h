/* What an edit comes to: one change within a line, or lines that came or went. */
#ifndef MW_EDITS_CHANGE_H
#define MW_EDITS_CHANGE_H

#include "editor/edits/holes.h"

typedef enum {
    MW_CHANGES_LINE,
    MW_DELETES_LINES,
    MW_ADDS_LINES
} mw_change_kind;

/* Within a line, that was `left`, `old`, `right`, and none of them ends inside a word. Otherwise
 * `old` or `new` is whole lines, and `left` and `right` are the lines above and below. */
typedef struct {
    mw_change_kind kind;
    mw_text left, old, new, right;
    mw_text call;   /* the function's name, if an argument was added at its end or its start */
    bool is_rename; /* `old` is one word, and is changed wherever it stands in a line */
} mw_change;

/* False if nothing can be learnt, as from a change of blanks. */
bool mw_find_change(mw_text old_line, mw_text new_line, mw_change *found);
/* The same for all changes that do just the same. */
uint64_t mw_change_hash(const mw_change *c);
/* The name of the innermost call that is open there. */
mw_text mw_call_around(mw_text line, size_t at);
/* Appends the line with each `old` from `first` on changed to `new`. */
bool mw_append_renamed(mw_bytes *made, const mw_change *c, mw_text line, size_t first);

#endif
