/* Reads the nodes of recurrent layers of Qwen3.5's kind for our kernels.
 *
 * libllama copies each sequence's state out of its cache and back in every pass, and keeps only the
 * state at a sequence's end. So where all of a model's recurrent layers are of this kind, those
 * nodes are switched off, and the cache's rows become states of our own: see states.h. */
#ifndef MW_RECURRENT_NODES_H
#define MW_RECURRENT_NODES_H

#include <ggml.h>

#include "kernels/kernels.h"

typedef struct {
    MW_ARRAY(struct ggml_tensor *) caches; /* that our kernels can keep */
    size_t all, delta_rules;               /* the model's caches, and its layers with that rule */
    bool are_ours;
    mw_recurrent_pass pass; /* of the batch that is to run, but for its layer's states */
} mw_recurrent_layers;

/* For each node of the first graph. False when memory is short. */
bool mw_recurrent_survey(mw_recurrent_layers *layers, const struct ggml_tensor *node);
void mw_recurrent_end_survey(mw_recurrent_layers *layers);
/* Whether the node clears, reads or writes states that are ours. */
bool mw_moves_our_states(const mw_recurrent_layers *layers, const struct ggml_tensor *node);

/* The convolution runs in place of the node that joins its state and its inputs, since those inputs
 * may be gone by the time of its own node. That one then only copies the result. */
static inline struct ggml_tensor *mw_joining_node(const struct ggml_tensor *convolution) {
    return convolution->src[0];
}

mw_convolution mw_convolution_of(const mw_recurrent_layers *layers, const struct ggml_tensor *node);
mw_delta_rule mw_delta_rule_of(const mw_recurrent_layers *layers, const struct ggml_tensor *node);
/* Whether libllama has kept the batch in one piece, as `pass` has it. */
bool mw_recurrent_fits(const mw_recurrent_layers *layers, const struct ggml_tensor *convolution);

#endif
