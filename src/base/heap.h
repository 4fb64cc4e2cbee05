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

#endif
