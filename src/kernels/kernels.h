/* The two operations in which a model spends its time on a CPU: the product of weights and tokens,
 * and attention. docs/kernels.md has the design.
 *
 * Every sum runs in one fixed order, along one vector lane. So a token's result has the same bits
 * whatever else is in the pass, on any number of threads, and in every instruction set. */
#ifndef MW_CPU_KERNELS_H
#define MW_CPU_KERNELS_H

#include "kernels/key_groups.h"

enum {
    MW_QUANT_BLOCK = 32,                           /* weights or inputs that share a scale */
    MW_INPUT_BLOCK_BYTES = 2 * MW_QUANT_BLOCK + 8, /* at most: values, signs, scale, correction */
    MW_MOST_TILE_TOKENS = 6,                       /* that any set multiplies at once */
    MW_LARGEST_HEAD = 128,                         /* the other size is 64 */
    MW_ATTENTION_ROWS = 96,                        /* queries that are scored together */
    MW_KERNEL_ALIGNMENT = 64 /* of packed weights and scratch memory, for speed */
};

/* One thread's part of an operation. Threads never wait for each other. */
typedef struct {
    size_t index, count;
    void *scratch; /* its own */
} mw_worker;

/* ---- Products ---- */

typedef enum {
    MW_Q8_0,
    MW_Q4_0
} mw_weight_type;

typedef struct mw_matrix {
    mw_weight_type type;
    size_t rows, blocks; /* each row has so many blocks */
    void *packed;
    const struct mw_matrix *next; /* that a pass reads after it, to be fetched early; or NULL */
} mw_matrix;

typedef struct {
    const mw_matrix *weights;
    const float *inputs;
    float *outputs;
    size_t tokens, input_stride; /* in floats; outputs lie one after another */
    bool rounded;                /* scratch still holds these inputs, rounded for this type */
} mw_product;

/* In a GGUF file, a block is a half-precision scale and then its weights. */
static inline size_t mw_block_bytes(mw_weight_type type) {
    return sizeof(uint16_t) + (type == MW_Q4_0 ? MW_QUANT_BLOCK / 2 : MW_QUANT_BLOCK);
}

static inline size_t mw_product_scratch(const mw_product *product) {
    return (product->tokens + MW_MOST_TILE_TOKENS) * product->weights->blocks *
           MW_INPUT_BLOCK_BYTES;
}

/* ---- Attention ---- */

/* Heads of some size, for each token or each cell of the cache. Strides count elements. */
typedef struct {
    const void *data;
    size_t stride, head_stride;
} mw_heads;

typedef struct {
    mw_heads queries;      /* floats */
    mw_heads keys, values; /* half precision */
    float *outputs;        /* by token, and then by head */
    size_t heads, key_heads, head_size;
    float scale;
    const mw_key_groups *groups;
} mw_attention;

static inline size_t mw_attention_scratch(const mw_attention *attention) {
    size_t each_row = 2 * (size_t)MW_LARGEST_HEAD + MW_KEY_BLOCK + attention->groups->most_keys;
    return sizeof(float) * ((size_t)MW_KEY_BLOCK * MW_LARGEST_HEAD + MW_ATTENTION_ROWS * each_row);
}

/* ---- Instruction sets ---- */

typedef struct {
    const char *name;
    size_t tile_rows; /* a matrix is packed in tiles of so many rows, the last padded with zeros */
    /* Packs `count` rows from `first`, which starts a tile. `file` is the whole matrix. */
    void (*pack)(const mw_matrix *matrix, const void *file, size_t first, size_t count);
    void (*unpack_row)(const mw_matrix *matrix, size_t row, float *values);
    void (*multiply)(const mw_product *product, mw_worker worker);
    void (*attend)(const mw_attention *attention, mw_worker worker);
} mw_cpu_kernels;

/* Each is defined only on its own architecture. */
extern const mw_cpu_kernels mw_avx512_cpu_kernels, mw_avx2_cpu_kernels, mw_neon_cpu_kernels,
    mw_portable_cpu_kernels;

/* The sets that this CPU can run, fastest first, and the portable one last. NULL past that. */
const mw_cpu_kernels *mw_cpu_kernels_at(size_t index);

static inline size_t mw_packed_bytes(const mw_cpu_kernels *kernels, const mw_matrix *matrix) {
    size_t rows = mw_round_up(matrix->rows, kernels->tile_rows);
    return mw_round_up(rows * matrix->blocks * mw_block_bytes(matrix->type), MW_KERNEL_ALIGNMENT);
}

#endif
