/* Included before llama.cpp's C++ files. GCC 12's _tile_loadconfig declares that it reads 8 bytes
 * of its 64, so the compiler drops the rest, and ggml dies of an illegal instruction on any CPU
 * that has AMX. */
#if defined(__AMX_TILE__) && defined(__GNUC__) && !defined(__clang__)
#include <immintrin.h>
#define _tile_loadconfig(config) __asm__ volatile("ldtilecfg %0" : : "m"(*(config)) : "memory")
#endif
