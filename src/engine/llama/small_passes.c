/* ggml gives any product of two or more columns to its tiled kernel. With AVX2's 16 registers that
 * kernel waits on memory, and reads all weights again for an odd column, so ggml's plain loop is
 * quicker for a few tokens. docs/benchmarks.md has the figures. The linker sends ggml's call here,
 * in builds where cmake/Engine.cmake knows that to be safe. */
#include <ggml.h>

enum {
    FEWEST_TILED = 8
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker chooses these names
typedef bool product(const void *params, int64_t m, int64_t n, int64_t k, const void *a,
                     int64_t a_stride, const void *b, int64_t b_stride, void *c, int64_t c_stride,
                     int a_type, int b_type, int c_type);
product __real_llamafile_sgemm, __wrap_llamafile_sgemm;

bool __wrap_llamafile_sgemm(const void *params, int64_t m, int64_t n, int64_t k, const void *a,
                            int64_t a_stride, const void *b, int64_t b_stride, void *c,
                            int64_t c_stride, int a_type, int b_type, int c_type) {
    if (a_type == GGML_TYPE_Q8_0 && n < FEWEST_TILED && !__builtin_cpu_supports("avx512f"))
        return false;
    return __real_llamafile_sgemm(params, m, n, k, a, a_stride, b, b_stride, c, c_stride, a_type,
                                  b_type, c_type);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
