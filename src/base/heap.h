/* A priority queue: the highest key first, and the lowest item among equal keys. */
#ifndef MW_HEAP_H
#define MW_HEAP_H

#include "base/base.h"

typedef struct {
    double key;
    size_t item;
} mw_heap_entry;
typedef MW_ARRAY(mw_heap_entry) mw_heap;

bool mw_heap_push(mw_heap *heap, double key, size_t item);
void mw_heap_pop(mw_heap *heap);
/* Puts any entries in order, which is a heap's too. */
void mw_heap_sort(mw_heap *heap);
/* That, and keeps at most `count`, whose keys are at least the first's plus `reach`. */
void mw_heap_keep_best(mw_heap *heap, size_t count, double reach);

#endif
