/* The changes that a hunk is made of. */
#ifndef MW_EDITS_EXAMPLES_H
#define MW_EDITS_EXAMPLES_H

#include "editor/buffer.h"
#include "editor/edits/change.h"

typedef struct {
    mw_change change;
    const mw_buffer *file;
    size_t begin, end; /* of the whole lines that it has left; none, if it deleted some */
    uint64_t time;
} mw_example;

typedef MW_ARRAY(mw_example) mw_examples;

/* Appends them in the order of their lines. Short of memory, it finds fewer. */
void mw_find_examples(const mw_buffer *file, const mw_hunk *hunk, mw_examples *found);

#endif
