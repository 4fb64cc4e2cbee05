/* Puts our kernels under an unpatched libllama. It shows each node of a graph to a callback before
 * the graph runs, and there a node that we can compute becomes a custom operation. The graph still
 * runs in one piece, on ggml's threads.
 *
 * That callback is documented only for watching, and the layout of a custom operation is ggml's own
 * affair. So devices.c allows this only with the commit that it was written against. */
#ifndef MW_REWRITER_H
#define MW_REWRITER_H

#include "engine/llama/attention_nodes.h"
#include "engine/llama/packing.h"
#include "engine/llama/recurrent_nodes.h"

/* How many nodes of a kind the model has, and how many of them we compute. */
typedef struct {
    size_t all, ours;
} mw_node_count;

typedef struct {
    const mw_cpu_kernels *kernels;
    size_t threads;
    mw_packing_scope scope;
    bool surveying;                /* the first graph is only looked at, and must not be run */
    bool out_of_memory, was_split; /* after either, the pass has no results */
    mw_node_count products, attentions;
    mw_node_count weight_bytes; /* that a pass multiplies */
    mw_packing packing;
    mw_attention_layers layers;
    mw_recurrent_layers recurrent;
    char *scratch;
    size_t scratch_bytes;                     /* for each thread */
    const struct ggml_tensor *rounded_inputs; /* that the scratch still holds, or NULL */
    mw_weight_type rounded_for;
} mw_rewriter;

/* A context's `cb_eval`. */
bool mw_rewrite_node(struct ggml_tensor *node, bool ask, void *rewriter);
void mw_rewriter_begin_batch(mw_rewriter *rewriter);
/* Packs the weights that the first graph has shown. False when memory is short. */
bool mw_rewriter_end_survey(mw_rewriter *rewriter);
/* Such as "avx2: products, attention", or "ggml". */
void mw_rewriter_describe(const mw_rewriter *rewriter, char *text, size_t size);
void mw_rewriter_release(mw_rewriter *rewriter);

#endif
