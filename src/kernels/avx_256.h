/* What the two sets of 256 bits have in common: all but the products of bytes. */
#include <immintrin.h>

enum {
    LANES = 8,
    TILE_VECTORS = 2,
    TILE_TOKENS = 4,
    SUM_VECTORS = 4,
    SUM_ROWS = 3
};

typedef float vf __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE vf splat(float value) {
    return _mm256_set1_ps(value);
}

INLINE vi splat_word(uint32_t word) {
    return (vi)_mm256_set1_epi32((int)word);
}

INLINE vi in_register(vi words) {
    __asm__("" : "+x"(words));
    return words;
}

INLINE vi load_halves(const void *halves) {
    return (vi)_mm256_cvtepu16_epi32(_mm_loadu_si128(halves));
}

INLINE vi look_up(const int8_t table[16], vi indices) {
    __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return (vi)_mm256_shuffle_epi8(both, (__m256i)indices);
}

INLINE vf widen(const void *halves) {
    return _mm256_cvtph_ps(_mm_loadu_si128(halves));
}

INLINE vf multiply_add(vf a, vf b, vf sum) {
    return _mm256_fmadd_ps(a, b, sum);
}

INLINE vf larger(vf a, vf b) {
    return _mm256_max_ps(a, b);
}

INLINE vi larger_word(vi a, vi b) {
    return (vi)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

INLINE uint32_t largest_word(vi words) {
    words = larger_word(words, (vi)_mm256_permute4x64_epi64((__m256i)words, 0x4E));
    words = larger_word(words, (vi)_mm256_shuffle_epi32((__m256i)words, 0x4E));
    return larger_word(words, (vi)_mm256_shuffle_epi32((__m256i)words, 0xB1))[0];
}

INLINE uint32_t word_sum(vi words) {
    words += (vi)_mm256_permute4x64_epi64((__m256i)words, 0x4E);
    words += (vi)_mm256_shuffle_epi32((__m256i)words, 0x4E);
    return words[0] + words[1];
}

INLINE vf to_float(vi words) {
    return _mm256_cvtepi32_ps((__m256i)words);
}

INLINE vi to_nearest(vf values) {
    return (vi)_mm256_cvtps_epi32(values);
}

INLINE vi bits_of(vf values) {
    return (vi)values;
}

INLINE vf from_bits(vi words) {
    return (vf)words;
}

INLINE void store_bytes(int8_t *bytes, vi words) {
    __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)words),
                                     _mm256_extracti128_si256((__m256i)words, 1));
    _mm_storel_epi64((void *)bytes, _mm_packs_epi16(shorts, shorts));
}

INLINE vf hide_unless(vi seen, vf scores) {
    return _mm256_blendv_ps(scores, splat(-INFINITY), (vf)(seen == 0));
}

/* Two rounds of interleaving transpose the four quarters, and two of those then change places. */
INLINE void transpose(vf square[LANES]) {
    vf pairs[LANES], quarters[LANES];
    EACH (i, LANES) {
        vf a = square[(i & 4) + i % 4 / 2], b = square[(i & 4) + i % 4 / 2 + 2];
        pairs[i] = i % 2 ? _mm256_unpackhi_ps(a, b) : _mm256_unpacklo_ps(a, b);
    }
    EACH (i, LANES) {
        vf a = pairs[(i & 4) + i % 4 / 2], b = pairs[(i & 4) + i % 4 / 2 + 2];
        quarters[i] = i % 2 ? _mm256_unpackhi_ps(a, b) : _mm256_unpacklo_ps(a, b);
    }
    EACH (i, 4) {
        square[i] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x20);
        square[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
    }
}
