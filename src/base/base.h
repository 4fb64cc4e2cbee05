/* What every part uses: errors, growing arrays, hashing and the clock. */
#ifndef MW_BASE_H
#define MW_BASE_H

#include <math.h>
#include <stdlib.h>

#include "midword/core.h"

#define MW_COUNT(array) (sizeof(array) / sizeof *(array))
#define MW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MW_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Passes on anything but success, including MW_RUNNING from a step that waits for a row. */
#define MW_TRY(call)                                                                               \
    do {                                                                                           \
        mw_status tried = (call);                                                                  \
        if (tried != MW_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

__attribute__((format(printf, 3, 4))) void mw_describe(mw_error *error, mw_status status,
                                                       const char *format, ...);
/* A macro, so that static analysis sees which status comes back. */
#define mw_fail(error, status, ...) (mw_describe(error, status, __VA_ARGS__), (status))
#define mw_no_memory(error) mw_fail(error, MW_ERROR_MEMORY, "out of memory")

#define MW_ALLOCATED(succeeded, error)                                                             \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            return mw_no_memory(error);                                                            \
    } while (0)

/* Copies a caller's sized struct, which may be older and shorter than ours. */
mw_status mw_read_sized(void *ours, size_t our_size, const void *theirs, const char *name,
                        mw_error *error);

#define MW_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }
typedef MW_ARRAY(char) mw_bytes;
typedef MW_ARRAY(mw_token) mw_tokens;

/* These return false when memory is short, and leave the array as it was. */
bool mw_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
#define MW_RESERVE(array, wanted)                                                                  \
    mw_grow(&(array)->at, &(array)->capacity, wanted, sizeof *(array)->at)
#define MW_PUSH(array, item)                                                                       \
    (MW_RESERVE(array, (array)->count + 1) && ((array)->at[(array)->count++] = (item), true))
#define MW_APPEND(array, items, n)                                                                 \
    (MW_RESERVE(array, (array)->count + (n)) &&                                                    \
     (mw_copy((array)->at + (array)->count, items, (n) * sizeof *(array)->at),                     \
      (array)->count += (n), true))

/* Makes the array a copy of the text, with a zero after it. */
bool mw_set_bytes(mw_bytes *bytes, mw_text text);

static inline mw_text mw_text_of(mw_bytes bytes) {
    return (mw_text){bytes.at ? bytes.at : "", bytes.count};
}

/* NULL gives the empty text. */
static inline mw_text mw_string_text(const char *string) {
    return string ? (mw_text){string, strlen(string)} : (mw_text){"", 0};
}

/* Gives back the memory of an array that has become far smaller than it was. */
void mw_shrink(void *items, size_t *capacity, size_t count, size_t item_size);
#define MW_SHRINK(array)                                                                           \
    mw_shrink(&(array)->at, &(array)->capacity, (array)->count, sizeof *(array)->at)

/* memcpy that accepts NULL with no bytes. */
static inline void mw_copy(void *to, const void *from, size_t size) {
    if (size)
        memcpy(to, from, size);
}

static inline size_t mw_round_up(size_t value, size_t step) {
    return (value + step - 1) / step * step;
}

size_t mw_common_bytes(const void *a, const void *b, size_t limit);
/* Whether the name is one of those in a list, which spaces separate. */
bool mw_is_listed(const char *list, const char *name);

static inline size_t mw_common_tokens(const mw_token *a, size_t a_count, const mw_token *b,
                                      size_t b_count) {
    return mw_common_bytes(a, b, MW_MIN(a_count, b_count) * sizeof *a) / sizeof *a;
}

/* Folds a value into a hash, with SplitMix64's finalizer. */
static inline uint64_t mw_mix(uint64_t hash, uint64_t value) {
    uint64_t z = hash + (value + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

static inline bool mw_same_text(mw_text a, mw_text b) {
    return a.length == b.length && (!a.length || !memcmp(a.bytes, b.bytes, a.length));
}

static inline bool mw_starts_with(mw_text text, mw_text start) {
    return text.length >= start.length && mw_same_text((mw_text){text.bytes, start.length}, start);
}

static inline uint64_t mw_hash_bytes(mw_text text) {
    uint64_t hash = 0;
    for (size_t at = 0; at < text.length; at++)
        hash = mw_mix(hash, (unsigned char)text.bytes[at]);
    return hash;
}

/* log(exp(a) + exp(b)) */
static inline double mw_log_add(double a, double b) {
    double high = MW_MAX(a, b), low = MW_MIN(a, b);
    return isinf(low) ? high : high + log1p(exp(low - high));
}

/* Seconds on a clock that never goes back. */
double mw_now(void);

#endif
