/* NEON with dot products. */
#include "kernels/vectors.h"

#ifdef __aarch64__
#include <arm_neon.h>

enum {
    LANES = 4,
    TILE_VECTORS = 2,
    TILE_TOKENS = 6,
    SUM_VECTORS = 4,
    SUM_ROWS = 5,
    BYTE_OFFSET = 0,
    SIGNS_APART = 0,
    NARROW_SUMS = 0
};

typedef float vf __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE vf splat(float value) {
    return vdupq_n_f32(value);
}

INLINE vi splat_word(uint32_t word) {
    return vdupq_n_u32(word);
}

INLINE vi in_register(vi words) {
    __asm__("" : "+w"(words));
    return words;
}

INLINE vi load_halves(const void *halves) {
    return vmovl_u16(vld1_u16(halves));
}

INLINE vi look_up(const int8_t table[16], vi indices) {
    return (vi)vqtbl1q_s8(vld1q_s8(table), (uint8x16_t)indices);
}

INLINE vf widen(const void *halves) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(halves)));
}

INLINE vf multiply_add(vf a, vf b, vf sum) {
    return vfmaq_f32(sum, a, b);
}

INLINE vf larger(vf a, vf b) {
    return vmaxnmq_f32(a, b);
}

INLINE vi larger_word(vi a, vi b) {
    return vmaxq_u32(a, b);
}

INLINE uint32_t largest_word(vi words) {
    return vmaxvq_u32(words);
}

INLINE uint32_t word_sum(vi words) {
    return vaddvq_u32(words);
}

INLINE vf to_float(vi words) {
    return vcvtq_f32_s32((int32x4_t)words);
}

INLINE vi to_nearest(vf values) {
    return (vi)vcvtnq_s32_f32(values);
}

INLINE vi bits_of(vf values) {
    return (vi)values;
}

INLINE vf from_bits(vi words) {
    return (vf)words;
}

INLINE void store_bytes(int8_t *bytes, vi words) {
    uint16x4_t shorts = vmovn_u32(words);
    uint8x8_t low = vmovn_u16(vcombine_u16(shorts, shorts));
    memcpy(bytes, &low, LANES);
}

INLINE vf hide_unless(vi seen, vf scores) {
    return vbslq_f32(vceqzq_u32(seen), splat(-INFINITY), scores);
}

INLINE void transpose(vf square[LANES]) {
    EACH (round, 2) {
        float32x4x2_t even = vzipq_f32(square[0], square[2]), odd = vzipq_f32(square[1], square[3]);
        EACH (i, 2) {
            square[i] = even.val[i];
            square[i + 2] = odd.val[i];
        }
    }
}

INLINE vi dot_bytes(vi sums, vi weights, vi inputs) {
    return (vi)vdotq_s32((int32x4_t)sums, (int8x16_t)weights, (int8x16_t)inputs);
}

INLINE vi dot_halves(vi sums, vi a, vi b) {
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return sums + (vi)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

#include "kernels/wide_sums.h"

#include "kernels/algorithms.h"

const mw_cpu_kernels mw_neon_cpu_kernels = KERNELS_NAMED("neon");

#endif
