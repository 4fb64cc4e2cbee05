#include "rows/cache.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

struct mw_cached {
    mw_key key;
    mw_cached *next, *newer, *older;
    size_t bytes;
    mw_row_tier tier;
    uint64_t last_use;
    mw_model_row row;
    double data[];
};

static mw_cached **bucket_for(const mw_cache *cache, mw_key key) {
    return &cache->buckets[key.secret & (cache->bucket_count - 1)];
}

static mw_cache_list *list_of(mw_cache *cache, const mw_cached *entry) {
    return entry->tier == MW_ROW_ON_PROBATION ? &cache->probation : &cache->kept;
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
    bool once = entry->tier == MW_ROW_ONCE;
    entry->last_use = cache->clock;
    mw_cache_list *list = list_of(cache, entry);
    entry->newer = once ? list->oldest : NULL;
    entry->older = once ? NULL : list->newest;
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
    for (mw_cached *entry = cache->kept.newest; entry; entry = entry->older)
        link_bucket(cache, entry);
    for (mw_cached *entry = cache->probation.newest; entry; entry = entry->older)
        link_bucket(cache, entry);
    return true;
}

mw_model_row *mw_cache_find(mw_cache *cache, mw_key key, mw_row_tier tier) {
    mw_cached *entry = cache->count ? *bucket_for(cache, key) : NULL;
    while (entry && !mw_same_key(entry->key, key))
        entry = entry->next;
    if (!entry)
        return NULL;
    if (tier != MW_ROW_KEPT && entry->tier != tier)
        return &entry->row;
    unlink_use(cache, entry);
    if (entry->tier == MW_ROW_ON_PROBATION && tier == MW_ROW_KEPT) {
        entry->tier = MW_ROW_KEPT;
        cache->promoted++;
    }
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

mw_model_row *mw_cache_insert(mw_cache *cache, mw_key key, size_t count, bool wide,
                              mw_row_tier tier) {
    size_t bytes = sizeof(mw_cached) + count * (wide ? sizeof(double) : sizeof(float));
    if (cache->count == cache->bucket_count && !grow_buckets(cache))
        return NULL;
    mw_cached *entry = cache->spare;
    if (entry && entry->bytes == bytes)
        cache->spare = entry->next;
    else if (!(entry = allocate(bytes)))
        return NULL;
    *entry = (mw_cached){
        .key = key, .bytes = bytes, .tier = tier, .row.logits = {entry->data, count, wide}};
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

void mw_cache_trim(mw_cache *cache, size_t share, uint64_t stale) {
    free_spares(cache);
    while (cache->kept.oldest && cache->kept.oldest->tier == MW_ROW_ONCE)
        drop_oldest(cache, &cache->kept);
    while (cache->kept.bytes + cache->probation.bytes > cache->limit) {
        const mw_cached *oldest = cache->kept.oldest;
        bool may_take = cache->probation.bytes <= share && oldest && oldest->last_use < stale;
        drop_oldest(cache, may_take || !cache->probation.oldest ? &cache->kept : &cache->probation);
    }
}

void mw_cache_clear(mw_cache *cache) {
    while (cache->count)
        drop_oldest(cache, cache->kept.oldest ? &cache->kept : &cache->probation);
    free_spares(cache);
    free(cache->buckets);
    cache->buckets = NULL;
    cache->bucket_count = 0;
}
