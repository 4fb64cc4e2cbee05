/* Counter-based randomness: a key fixes a stream, whatever was drawn elsewhere. */
#ifndef MW_RANDOM_H
#define MW_RANDOM_H

#include "base/base.h"

typedef struct {
    uint64_t key, counter;
} mw_random;

/* Strictly between 0 and 1, with 52 random bits. */
static inline double mw_uniform(mw_random *random) {
    return ((double)(mw_mix(random->key, random->counter++) >> 12) + 0.5) * 0x1p-52;
}

#endif
