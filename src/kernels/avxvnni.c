/* AVX2 with VNNI at 256 bits, as most of Intel's laptops have it. */
#include "kernels/vectors.h"

#ifdef __x86_64__
#include "kernels/avx_256.h"

enum {
    BYTE_OFFSET = 128,
    SIGNS_APART = 0,
    NARROW_SUMS = 0
};

INLINE vi dot_bytes(vi sums, vi weights, vi inputs) {
    return (vi)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)weights, (__m256i)inputs);
}

INLINE vi dot_halves(vi sums, vi a, vi b) {
    return (vi)_mm256_dpwssd_avx_epi32((__m256i)sums, (__m256i)a, (__m256i)b);
}

#include "kernels/wide_sums.h"

#include "kernels/algorithms.h"

const mw_cpu_kernels mw_avxvnni_cpu_kernels = KERNELS_NAMED("avxvnni");

#endif
