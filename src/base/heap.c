#include "base/heap.h"

static bool goes_before(mw_heap_entry a, mw_heap_entry b) {
    return a.key > b.key || (a.key == b.key && a.item < b.item);
}

bool mw_heap_push(mw_heap *heap, double key, size_t item) {
    mw_heap_entry entry = {key, item};
    if (!MW_PUSH(heap, entry))
        return false;
    size_t i = heap->count - 1;
    for (; i > 0 && goes_before(entry, heap->at[(i - 1) / 2]); i = (i - 1) / 2)
        heap->at[i] = heap->at[(i - 1) / 2];
    heap->at[i] = entry;
    return true;
}

void mw_heap_pop(mw_heap *heap) {
    mw_heap_entry last = heap->at[--heap->count];
    size_t i = 0;
    for (size_t child = 1; child < heap->count; i = child, child = 2 * i + 1) {
        if (child + 1 < heap->count && goes_before(heap->at[child + 1], heap->at[child]))
            child++;
        if (!goes_before(heap->at[child], last))
            break;
        heap->at[i] = heap->at[child];
    }
    heap->at[i] = last;
}

static int compare(const void *left, const void *right) {
    const mw_heap_entry *a = left, *b = right;
    return goes_before(*b, *a) - goes_before(*a, *b);
}

void mw_heap_sort(mw_heap *heap) {
    if (heap->count)
        qsort(heap->at, heap->count, sizeof *heap->at, compare);
}

void mw_heap_keep_best(mw_heap *heap, size_t count, double reach) {
    mw_heap_sort(heap);
    heap->count = MW_MIN(heap->count, count);
    while (heap->count && heap->at[heap->count - 1].key < heap->at->key + reach)
        heap->count--;
}
