#include "rows/cache.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

struct mw_cached {
    mw_key key;
    mw_cached *next, *newer, *older;
    size_t bytes;
    bool once, ahead;
    uint64_t request; /* the cache's count of them at its last use */
    mw_model_row row;
    double data[];
};

static mw_cached **bucket_for(const mw_cache *cache, mw_key key) {
    return &cache->buckets[key.secret & (cache->bucket_count - 1)];
}

static mw_cache_list *list_of(mw_cache *cache, const mw_cached *entry) {
    return entry->ahead ? &cache->ahead : &cache->used;
}

static void unlink_use(mw_cache *cache, mw_cached *entry) {
    mw_cache_list *list = list_of(cache, entry);
    if (entry->newer)
        entry->newer->older = entry->older;
    else
        list->newest = entry->older;
    if (entry->older)
        entry->older->newer = entry->newer;
    else
        list->oldest = entry->newer;
    list->bytes -= entry->bytes;
}

/* A row that is not worth keeping counts as the oldest, and any other as the newest. */
static void link_use(mw_cache *cache, mw_cached *entry) {
    entry->ahead = cache->idle && !entry->once;
    entry->request = cache->requests;
    mw_cache_list *list = list_of(cache, entry);
    entry->newer = entry->once ? list->oldest : NULL;
    entry->older = entry->once ? NULL : list->newest;
    if (entry->newer)
        entry->newer->older = entry;
    else
        list->newest = entry;
    if (entry->older)
        entry->older->newer = entry;
    else
        list->oldest = entry;
    list->bytes += entry->bytes;
}

static void link_bucket(mw_cache *cache, mw_cached *entry) {
    mw_cached **bucket = bucket_for(cache, entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static bool grow_buckets(mw_cache *cache) {
    size_t count = MW_MAX(2 * cache->bucket_count, 64);
    mw_cached **buckets = calloc(count, sizeof(mw_cached *));
    if (!buckets)
        return false;
    free(cache->buckets);
    cache->buckets = buckets;
    cache->bucket_count = count;
    for (mw_cached *entry = cache->used.newest; entry; entry = entry->older)
        link_bucket(cache, entry);
    for (mw_cached *entry = cache->ahead.newest; entry; entry = entry->older)
        link_bucket(cache, entry);
    return true;
}

mw_model_row *mw_cache_find(mw_cache *cache, mw_key key) {
    mw_cached *entry = cache->count ? *bucket_for(cache, key) : NULL;
    while (entry && !mw_same_key(entry->key, key))
        entry = entry->next;
    if (!entry)
        return NULL;
    if (cache->idle && !entry->ahead)
        return &entry->row;
    cache->ahead_found += entry->ahead && !cache->idle;
    unlink_use(cache, entry);
    link_use(cache, entry);
    return &entry->row;
}

/* Faulting a row's pages in one by one would cost a small model 2% of its speed. */
static mw_cached *allocate(size_t bytes) {
    char *memory = malloc(bytes);
#ifdef MADV_POPULATE_WRITE
    const size_t page = 4096, skipped = -(uintptr_t)memory % page;
    if (memory && bytes > 16 * page)
        madvise(memory + skipped, bytes - skipped - page, MADV_POPULATE_WRITE);
#endif
    return (mw_cached *)memory;
}

mw_model_row *mw_cache_insert(mw_cache *cache, mw_key key, size_t count, bool wide, bool once) {
    size_t bytes = sizeof(mw_cached) + count * (wide ? sizeof(double) : sizeof(float));
    if (cache->count == cache->bucket_count && !grow_buckets(cache))
        return NULL;
    mw_cached *entry = cache->spare;
    if (entry && entry->bytes == bytes)
        cache->spare = entry->next;
    else if (!(entry = allocate(bytes)))
        return NULL;
    *entry = (mw_cached){
        .key = key, .bytes = bytes, .once = once, .row.logits = {entry->data, count, wide}};
    link_bucket(cache, entry);
    link_use(cache, entry);
    cache->count++;
    return &entry->row;
}

static void drop_oldest(mw_cache *cache, mw_cache_list *list) {
    mw_cached *entry = list->oldest, **link = bucket_for(cache, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    unlink_use(cache, entry);
    cache->count--;
    entry->next = cache->spare;
    cache->spare = entry;
}

static void free_spares(mw_cache *cache) {
    for (mw_cached *entry = cache->spare, *next; entry; entry = next) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it thinks that an entry can be dropped twice
        next = entry->next;
        free(entry);
    }
    cache->spare = NULL;
}

/* A cache is full most of its life, so work ahead may take a small share from long unused rows. */
static mw_cache_list *list_to_shorten(mw_cache *cache) {
    const uint64_t recent_requests = 32;
    const mw_cached *oldest = cache->used.oldest;
    bool may_take = cache->idle && cache->ahead.bytes <= cache->limit / 8 && oldest &&
                    oldest->request + recent_requests < cache->requests;
    return may_take || !cache->ahead.oldest ? &cache->used : &cache->ahead;
}

void mw_cache_trim(mw_cache *cache) {
    free_spares(cache);
    while (cache->used.oldest && cache->used.oldest->once)
        drop_oldest(cache, &cache->used);
    while (cache->used.bytes + cache->ahead.bytes > cache->limit)
        drop_oldest(cache, list_to_shorten(cache));
}

void mw_cache_clear(mw_cache *cache) {
    while (cache->count)
        drop_oldest(cache, cache->used.oldest ? &cache->used : &cache->ahead);
    free_spares(cache);
    free(cache->buckets);
    cache->buckets = NULL;
    cache->bucket_count = 0;
}
