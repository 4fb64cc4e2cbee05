/* The thin layer between the algorithms and an instruction set. A set's file defines these, and
 * then includes algorithms.h:
 *
 *   LANES                     floats in a vector
 *   vf, vi                    vectors of floats and of unsigned 32-bit words, with C's operators
 *   TILE_VECTORS, TILE_TOKENS the part of a product that is summed in registers
 *   SUM_VECTORS, SUM_ROWS     the same for attention; SUM_VECTORS * LANES divides 64
 *   BYTE_OFFSET               128 if dot_bytes wants unsigned weights, and otherwise 0
 *   SIGNS_APART               1 if it wants unsigned inputs: see rounding.h
 *   NARROW_SUMS               1 if dot_small sums in 16 bits, and so takes only a few steps
 *
 *   splat, splat_word         one value in every lane
 *   in_register               keeps the compiler from loading words again at each use
 *   load_halves               loads words of 16 bits
 *   widen                     loads half-precision numbers
 *   look_up                   each byte's entry in a table of 16
 *   multiply_add              fused, so that it rounds once
 *   larger, larger_word       lane by lane
 *   largest_word, word_sum    across lanes, which is exact in any order
 *   to_float, to_nearest      between floats and signed words; a tie goes to the even one
 *   bits_of, from_bits        the same bits as the other type
 *   store_bytes               stores each word's low byte
 *   hide_unless               minus infinity in the lanes whose word is zero
 *   transpose                 of LANES vectors, in place
 *   dot_bytes                 adds to each word the four products of its bytes in two others
 *   dot_small                 the same for unsigned weights of at most 6 bits
 *   add_small                 adds such sums to ordinary ones
 *   add_scaled, scale_at      the same, times one signed byte of each word, which the second picks
 *   dot_halves                adds to each word the two products of its signed halves in two others
 */
#ifndef MW_VECTORS_H
#define MW_VECTORS_H

#include "kernels/kernels.h"

/* Loops over registers must be unrolled, so their bounds must be constants where they are used. */
#define INLINE static inline __attribute__((always_inline))
#ifdef MW_KEEP_LOOPS /* for builds whose checks or emulation would take minutes to unroll */
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `i`
#define EACH(i, count) UNROLLED for (size_t i = 0; i < (size_t)(count); i++)

enum {
    QUAD = 4, /* bytes in a lane */
    QUADS = MW_RUN / QUAD
};

/* Into the second-level cache. It never faults, so the address may lie past an array's end. */
INLINE void prefetch(const void *base, size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + offset), 0, 2);
}

/* Where part `index` of `count` begins, when `total` things are shared out. */
INLINE size_t share(size_t total, size_t index, size_t count) {
    return total * index / count;
}

#endif
