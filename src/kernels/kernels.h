/* The operations in which a model spends its time on a CPU: the product of weights and tokens,
 * attention, and a recurrent layer's convolution and delta rule. docs/kernels.md has the design.
 *
 * Every sum runs in one fixed order, along one vector lane. So a token's result has the same bits
 * whatever else is in the pass, on any number of threads, and in every instruction set. */
#ifndef MW_CPU_KERNELS_H
#define MW_CPU_KERNELS_H

#include "kernels/formats.h"
#include "kernels/key_groups.h"

enum {
    MW_INPUT_RUN_BYTES = 2 * MW_RUN + 8, /* at most: values, signs, scale, correction */
    MW_MOST_TILE_TOKENS = 6,             /* that any set multiplies at once */
    MW_HEAD_STEP = 32,                   /* a head's size is a multiple of this */
    MW_LARGEST_HEAD = 512,
    MW_LONGEST_CONVOLUTION = 8,
    MW_ATTENTION_ROWS = 96,  /* queries that are scored together */
    MW_KERNEL_ALIGNMENT = 64 /* of packed weights and scratch memory, for speed */
};

/* One thread's part of an operation. Threads never wait for each other. */
typedef struct {
    size_t index, count;
    void *scratch; /* its own */
} mw_worker;

/* ---- Products ---- */

typedef struct mw_matrix {
    mw_weight_type type;
    size_t rows, columns;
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

static inline size_t mw_product_scratch(const mw_product *product) {
    return (product->tokens + MW_MOST_TILE_TOKENS) * (product->weights->columns / MW_RUN) *
           MW_INPUT_RUN_BYTES;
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
    size_t each_row = 2 * attention->head_size + MW_KEY_BLOCK + attention->groups->most_keys;
    return sizeof(float) * (MW_KEY_BLOCK * attention->head_size + MW_ATTENTION_ROWS * each_row);
}

/* ---- Recurrent layers ---- */

#define MW_NO_STATE (-1)

/* What one sequence of a pass does with the states. No other may read the one that it writes. */
typedef struct {
    int from;     /* the state that it goes on from; MW_NO_STATE at the start of a text */
    int to;       /* where it leaves one; MW_NO_STATE for nowhere */
    size_t after; /* so many of its tokens */
} mw_state_use;

/* Sequences of one length. A layer keeps a row of floats for each state, in an order of its own. */
typedef struct {
    const mw_state_use *uses;
    size_t count, tokens; /* of sequences; of each */
    float *states;
    size_t state_stride;
} mw_recurrent_pass;

/* Floats for each token of each sequence. Strides count floats. */
typedef struct {
    const float *data;
    size_t sequence_stride, token_stride, head_stride;
} mw_by_token;

/* Each channel is a weighted sum of its last few inputs. */
typedef struct {
    mw_recurrent_pass pass;
    mw_by_token inputs;
    const float *weights; /* by channel, the oldest tap first */
    size_t channels, taps;
    float *outputs; /* by sequence, and then by token */
} mw_convolution;

/* Each head keeps a matrix S, and for each token:
 *
 *     S *= exp(gate);  S += key (beta (value - key S));  output = query S / sqrt(head_size) */
typedef struct {
    mw_recurrent_pass pass;
    mw_by_token queries, keys, values, gates, betas;
    size_t heads, key_heads, head_size; /* head h has the key head h % key_heads */
    float *outputs;                     /* by sequence, by token, and then by head */
} mw_delta_rule;

static inline size_t mw_delta_rule_scratch(const mw_delta_rule *rule) {
    return sizeof(float) * rule->head_size * MW_HEAD_STEP;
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
    void (*convolve)(const mw_convolution *convolution, mw_worker worker);
    void (*apply_delta_rule)(const mw_delta_rule *rule, mw_worker worker);
} mw_cpu_kernels;

/* Each is defined only on its own architecture. */
extern const mw_cpu_kernels mw_avx512_cpu_kernels, mw_avxvnni_cpu_kernels, mw_avx2_cpu_kernels,
    mw_neon_cpu_kernels, mw_portable_cpu_kernels;

/* The sets that this CPU can run, fastest first, and the portable one last. NULL past that. */
const mw_cpu_kernels *mw_cpu_kernels_at(size_t index);

static inline size_t mw_packed_bytes(const mw_cpu_kernels *kernels, const mw_matrix *matrix) {
    size_t rows = mw_round_up(matrix->rows, kernels->tile_rows);
    return mw_round_up(rows * mw_row_bytes(matrix->type, matrix->columns), MW_KERNEL_ALIGNMENT);
}

#endif
