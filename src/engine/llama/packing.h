/* A model's weights in the order that our kernels read them. They are packed once, at load, and the
 * file's pages are given back as that goes on, so that memory holds one copy. The file stays
 * mapped: an operation that ggml keeps still finds its weights there. */
#ifndef MW_PACKING_H
#define MW_PACKING_H

#include <ggml-backend.h>
#include <gguf.h>

#include "kernels/kernels.h"

typedef struct {
    mw_matrix matrix;
    struct ggml_tensor *tensor;
} mw_packed_tensor;

typedef struct {
    MW_ARRAY(mw_packed_tensor) tensors;
    char *memory;
    size_t bytes;
} mw_packing;

/* ggml's own packing is all or nothing too, so it is off only where most of a pass is ours. */
typedef enum {
    MW_PACKS_NOTHING,  /* the model does not fit in memory, and has to be paged from its file */
    MW_PACKS_THE_REST, /* the quantized matrices that ggml does not pack */
    MW_PACKS_ALL
} mw_packing_scope;

mw_packing_scope mw_choose_packing(const struct gguf_context *header);
bool mw_can_pack(mw_packing_scope scope, const struct ggml_tensor *weights);
/* The work for one token, in weights of Q8_0. */
double mw_packing_row_cost(const mw_packing *packing);
/* These two return false when memory is short. */
bool mw_packing_add(mw_packing *packing, struct ggml_tensor *weights);
bool mw_packing_run(mw_packing *packing, const mw_cpu_kernels *kernels, size_t threads);
/* NULL unless the tensor has been packed. */
const mw_matrix *mw_packed(const mw_packing *packing, const struct ggml_tensor *weights);
void mw_packing_release(mw_packing *packing);

#endif
