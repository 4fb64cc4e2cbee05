/* Rows by token path, dropping the least recently used. Rows on probation go before any other,
 * until someone finds them who is not on probation. */
#ifndef MW_CACHE_H
#define MW_CACHE_H

#include "rows/need.h"

typedef struct mw_cached mw_cached;

typedef struct {
    mw_cached *newest, *oldest;
    size_t bytes;
} mw_cache_list;

typedef struct {
    mw_cached **buckets;
    size_t bucket_count;
    mw_cache_list kept, probation;
    mw_cached *spare; /* dropped entries, whose memory the next pass will use */
    size_t count, limit;
    uint64_t clock;  /* its owner's, by which rows age */
    size_t promoted; /* rows that have come off probation */
} mw_cache;

typedef enum {
    MW_ROW_KEPT,
    MW_ROW_ON_PROBATION,
    MW_ROW_ONCE /* goes at the next trim */
} mw_row_tier;

mw_model_row *mw_cache_find(mw_cache *cache, mw_key key, mw_row_tier tier);
/* Room for a row of `count` logits; NULL if memory is short. No row goes before the next trim, so
 * that the jobs that asked for a pass can read all of it. */
mw_model_row *mw_cache_insert(mw_cache *cache, mw_key key, size_t count, bool wide,
                              mw_row_tier tier);
/* Rows on probation may take up to `share` bytes from those not used since `stale` on the clock. */
void mw_cache_trim(mw_cache *cache, size_t share, uint64_t stale);
void mw_cache_clear(mw_cache *cache);

#endif
