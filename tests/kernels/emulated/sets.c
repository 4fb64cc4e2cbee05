/* Stands in for src/kernels/sets.c, and lists the sets that intrinsics.h emulates. */
#include "kernels/kernels.h"

const mw_cpu_kernels *mw_cpu_kernels_at(size_t index) {
    static const mw_cpu_kernels *const sets[] = {&mw_avx512_cpu_kernels, &mw_avxvnni_cpu_kernels,
                                                 &mw_portable_cpu_kernels};
    return index < MW_COUNT(sets) ? sets[index] : NULL;
}
