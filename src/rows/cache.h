/* Rows by token path, dropping the least recently used. Rows that were computed ahead, and that no
 * request has read yet, go before any other. */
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
    mw_cache_list used, ahead;
    mw_cached *spare; /* dropped entries, whose memory the next pass will use */
    size_t count, limit;
    bool idle;          /* whoever finds and inserts now works ahead, and is no request */
    uint64_t requests;  /* so far, to tell which rows are in use */
    size_t ahead_found; /* rows from `ahead` that requests have read */
} mw_cache;

mw_model_row *mw_cache_find(mw_cache *cache, mw_key key);
/* Room for a row of `count` logits; NULL if memory is short. A row put in `once` goes at the next
 * trim. No row goes before then, so that the jobs that asked for a pass can read all of it. */
mw_model_row *mw_cache_insert(mw_cache *cache, mw_key key, size_t count, bool wide, bool once);
void mw_cache_trim(mw_cache *cache);
void mw_cache_clear(mw_cache *cache);

#endif
