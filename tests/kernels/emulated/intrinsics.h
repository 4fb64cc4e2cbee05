/* Lets the sets for AVX-512 and AVX-VNNI run on a CPU with AVX2 alone. SIMDe has most of their
 * instructions. Those that it lacks are made here of AVX2's, on each half. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

typedef union {
    simde__m512 floats;
    simde__m512i words;
    __m256 float_halves[2];
    __m256i word_halves[2];
    uint32_t lanes[16];
} wide;

static inline simde__m512 emulated_cvtepi32_ps(simde__m512i words) {
    wide w = {.words = words};
    for (int i = 0; i < 2; i++)
        w.float_halves[i] = _mm256_cvtepi32_ps(w.word_halves[i]);
    return w.floats;
}

static inline simde__m512i emulated_cvtps_epi32(simde__m512 floats) {
    wide w = {floats};
    for (int i = 0; i < 2; i++)
        w.word_halves[i] = _mm256_cvtps_epi32(w.float_halves[i]);
    return w.words;
}

static inline simde__m512i emulated_cvtepu16_epi32(__m256i halves) {
    wide w = {.word_halves = {_mm256_cvtepu16_epi32(_mm256_castsi256_si128(halves)),
                              _mm256_cvtepu16_epi32(_mm256_extracti128_si256(halves, 1))}};
    return w.words;
}

static inline simde__m512 emulated_cvtph_ps(__m256i halves) {
    wide w = {.float_halves = {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)),
                               _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))}};
    return w.floats;
}

static inline __m128i emulated_cvtepi32_epi8(simde__m512i words) {
    wide w = {.words = words};
    uint8_t bytes[16];
    for (int i = 0; i < 16; i++)
        bytes[i] = (uint8_t)w.lanes[i];
    return _mm_loadu_si128((const void *)bytes);
}

static inline uint32_t emulated_reduce_max_epu32(simde__m512i words) {
    wide w = {.words = words};
    for (int i = 1; i < 16; i++)
        w.lanes[0] = w.lanes[i] > w.lanes[0] ? w.lanes[i] : w.lanes[0];
    return w.lanes[0];
}

#define _mm512_cvtepi32_ps emulated_cvtepi32_ps
#define _mm512_cvtps_epi32 emulated_cvtps_epi32
#define _mm512_cvtepu16_epi32 emulated_cvtepu16_epi32
#define _mm512_cvtph_ps emulated_cvtph_ps
#define _mm512_cvtepi32_epi8 emulated_cvtepi32_epi8
#define _mm512_reduce_max_epu32 emulated_reduce_max_epu32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
