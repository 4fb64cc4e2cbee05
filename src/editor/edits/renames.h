/* A name that was changed where it is defined, and its uses. That needs no second example. */
#ifndef MW_EDITS_RENAMES_H
#define MW_EDITS_RENAMES_H

#include "editor/edits/sites.h"
#include "text/syntax.h"

typedef struct {
    const mw_example *example;
    const mw_language *language;
    enum {
        MW_LOCAL_NAME,
        MW_MEMBER_NAME,
        MW_GLOBAL_NAME
    } reach;
    size_t begin, end; /* of its function or its type, in the example's file */
} mw_rename;

typedef MW_ARRAY(size_t) mw_uses;

/* False unless the example renames a definition or a parameter. */
bool mw_find_rename(const mw_example *example, mw_rename *rename);
/* Appends where the old name is used in code. Short of memory, it finds fewer. */
void mw_find_uses(const mw_rename *rename, const mw_buffer *file, mw_uses *uses);
/* For the line of one use, with all the uses in it. The caller frees the edit's text either way. */
bool mw_rename_in_line(const mw_rename *rename, mw_text text, mw_uses uses, size_t use,
                       mw_line_edit *edit);

#endif
