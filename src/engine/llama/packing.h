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

/* A model that does not fit has to be paged from its file, and so cannot be packed. */
bool mw_fits_in_memory(size_t bytes);
/* Whether the file is better off with our packing than with ggml's. That is all or nothing, so a
 * file that is mostly of other types keeps it, and we get only the tensors that it leaves. */
bool mw_packing_suits(const struct gguf_context *header);

bool mw_can_pack(const struct ggml_tensor *weights);
/* These two return false when memory is short. */
bool mw_packing_add(mw_packing *packing, struct ggml_tensor *weights);
bool mw_packing_run(mw_packing *packing, const mw_cpu_kernels *kernels, size_t threads);
/* NULL unless the tensor has been packed. */
const mw_matrix *mw_packed(const mw_packing *packing, const struct ggml_tensor *weights);
void mw_packing_release(mw_packing *packing);

#endif
