/* How GGUF files store weights. A block of a row holds small whole numbers and their scales:
 *
 *     weight = scale * part's scale * (number - bias) + offset * part's minimum
 *
 * Only K-quants have parts with scales of their own. Floats are here for the few small matrices
 * that a quantized file keeps so, since ggml's sums for those would depend on the batch. */
#ifndef MW_FORMATS_H
#define MW_FORMATS_H

#include "base/base.h"

enum {
    MW_RUN = 32,     /* weights; every block has a whole number of runs */
    MW_K_BLOCK = 256 /* weights of a K-quant's block */
};

/* How inputs are prepared for a format, and which loop multiplies them. */
typedef enum {
    MW_FOR_BYTES,    /* signed numbers of 8 bits */
    MW_FOR_BIAS,     /* fewer bits, less a bias */
    MW_FOR_OFFSET,   /* fewer bits, plus an offset */
    MW_FOR_K_QUANTS, /* one input scale for a whole block, so that parts are scaled in integers */
    MW_FOR_FLOATS
} mw_input_kind;

typedef enum {
#define FORMAT(name, ...) MW_##name,
#include "kernels/formats.inc"
#undef FORMAT
    MW_FORMAT_COUNT
} mw_weight_type;

typedef struct {
    size_t at, count; /* bytes into the file's block; fields */
} mw_fields;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of the columns */
typedef struct {
    int gguf_type;
    unsigned weights;        /* in a block */
    mw_fields words, halves; /* of 32 and of 16 bits, which make up the block */
    mw_input_kind inputs;
    unsigned bits, bias;
    size_t part;          /* weights that share a scale */
    double cost;          /* of a weight times a token, beside Q8_0's; measured with AVX2 */
    bool has_row_of_bits; /* its first word has one bit of each weight, in their order */
} mw_format;

/* In a header, so that a loop for one format is compiled with its numbers. */
static const mw_format MW_FORMATS[] = {
#define FORMAT(name, function, ...) {.gguf_type = __VA_ARGS__},
#include "kernels/formats.inc"
#undef FORMAT
};

static inline size_t mw_block_bytes(mw_weight_type type) {
    return sizeof(uint32_t) * MW_FORMATS[type].words.count +
           sizeof(uint16_t) * MW_FORMATS[type].halves.count;
}

static inline size_t mw_row_bytes(mw_weight_type type, size_t columns) {
    return columns / MW_FORMATS[type].weights * mw_block_bytes(type);
}

/* Whether inputs that were prepared for one serve the other. */
static inline bool mw_share_inputs(mw_weight_type a, mw_weight_type b) {
    return MW_FORMATS[a].inputs == MW_FORMATS[b].inputs && MW_FORMATS[a].bias == MW_FORMATS[b].bias;
}

#endif
