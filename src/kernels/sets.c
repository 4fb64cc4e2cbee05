/* Finds the instruction sets that this CPU has. */
#include "kernels/kernels.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

const mw_cpu_kernels *mw_cpu_kernels_at(size_t index) {
    const mw_cpu_kernels *found[4] = {NULL};
    size_t count = 0;
#if defined(__x86_64__)
    /* These also check that the operating system saves the wide registers. Every CPU with AVX2
     * and FMA converts half precision too. */
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
        found[count++] = &mw_avx512_cpu_kernels;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        found[count++] = &mw_avx2_cpu_kernels;
#elif defined(__aarch64__) && defined(__linux__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
        found[count++] = &mw_neon_cpu_kernels;
#elif defined(__aarch64__) && defined(__APPLE__)
    found[count++] = &mw_neon_cpu_kernels;
#endif
    found[count++] = &mw_portable_cpu_kernels;
    return index < count ? found[index] : NULL;
}
