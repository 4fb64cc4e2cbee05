#include "sample/random.h"

#include <time.h>

#if defined(__has_include)
#if __has_include(<sys/random.h>)
#include <sys/random.h>
#define HAVE_GETENTROPY
#endif
#endif

uint64_t mw_random_seed(void) {
    uint64_t seed = 0;
#ifdef HAVE_GETENTROPY
    if (getentropy(&seed, sizeof seed) == 0)
        return seed >> 11;
#endif
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return mw_mix(mw_mix((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec), (uintptr_t)&seed) >> 11;
}
