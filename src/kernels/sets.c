/* Finds the instruction sets that this CPU has. */
#include "kernels/kernels.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#ifdef __x86_64__
#include <cpuid.h>

/* Few compilers have a name for it. */
static bool has_avx_vnni(void) {
    unsigned features = 0, unused;
    return __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features >> 4 & 1;
}
#endif

const mw_cpu_kernels *mw_cpu_kernels_at(size_t index) {
    const mw_cpu_kernels *found[4] = {NULL};
    size_t count = 0;
#if defined(__x86_64__)
    /* These also check that the operating system saves the wide registers. Every CPU with AVX2
     * and FMA converts half precision too. */
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
        found[count++] = &mw_avx512_cpu_kernels;
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && has_avx_vnni())
        found[count++] = &mw_avxvnni_cpu_kernels;
    if (has_avx2)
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
