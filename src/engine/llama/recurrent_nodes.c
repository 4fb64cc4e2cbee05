#include "engine/llama/recurrent_nodes.h"

/* The sources of GATED_DELTA_NET. */
enum {
    QUERIES,
    KEYS,
    VALUES,
    GATES,
    BETAS,
    STATE
};

/* A state is a view of the rows that were gathered from a view of its cache. NULL if it is not. */
static struct ggml_tensor *cache_of(const struct ggml_tensor *state) {
    const struct ggml_tensor *gathered = state->view_src;
    bool is_gathered = gathered && gathered->op == GGML_OP_GET_ROWS;
    struct ggml_tensor *cache = is_gathered ? gathered->src[0]->view_src : NULL;
    return cache && cache->type == GGML_TYPE_F32 ? cache : NULL;
}

/* ---- The first graph ---- */

/* Its inputs are transposed, so their channels lie along the second dimension. */
static struct ggml_tensor *cache_of_convolution(const struct ggml_tensor *node) {
    const struct ggml_tensor *joined = mw_joining_node(node), *weights = node->src[1];
    bool is_plain = joined->op == GGML_OP_CONCAT && joined->src[1]->nb[1] == sizeof(float) &&
                    weights->type == GGML_TYPE_F32 && ggml_is_contiguous(weights) &&
                    weights->ne[0] <= MW_LONGEST_CONVOLUTION && weights->ne[1] % MW_HEAD_STEP == 0;
    return is_plain ? cache_of(joined->src[0]) : NULL;
}

static struct ggml_tensor *cache_of_delta_rule(const struct ggml_tensor *node) {
    const struct ggml_tensor *queries = node->src[QUERIES], *values = node->src[VALUES];
    bool is_plain = values->ne[0] % MW_HEAD_STEP == 0 && node->src[GATES]->ne[0] == 1 &&
                    ggml_are_same_shape(queries, node->src[KEYS]) &&
                    queries->ne[0] == values->ne[0] && queries->ne[3] == values->ne[3];
    return is_plain ? cache_of(node->src[STATE]) : NULL;
}

/* libllama clears a row of each cache in every graph, which is how they are counted. */
bool mw_recurrent_survey(mw_recurrent_layers *layers, const struct ggml_tensor *node) {
    struct ggml_tensor *cache = NULL;
    if (node->op == GGML_OP_FILL && node->view_src && node->view_src->op == GGML_OP_NONE)
        layers->all++;
    else if (node->op == GGML_OP_SSM_CONV)
        cache = cache_of_convolution(node);
    else if (node->op == GGML_OP_GATED_DELTA_NET)
        cache = cache_of_delta_rule(node);
    layers->delta_rules += node->op == GGML_OP_GATED_DELTA_NET;
    return !cache || MW_PUSH(&layers->caches, cache);
}

/* Each layer must have one cache for its convolution and one for its delta rule. */
void mw_recurrent_end_survey(mw_recurrent_layers *layers) {
    layers->are_ours = layers->delta_rules && 2 * layers->delta_rules == layers->all &&
                       layers->caches.count == layers->all;
    for (size_t i = 0; layers->are_ours && i < layers->caches.count; i++)
        layers->caches.at[i]->extra = layers;
}

/* ---- Later ones ---- */

bool mw_moves_our_states(const mw_recurrent_layers *layers, const struct ggml_tensor *node) {
    const struct ggml_tensor *cache = NULL;
    if (node->op == GGML_OP_FILL || node->op == GGML_OP_CPY)
        cache = node->view_src;
    else if (node->op == GGML_OP_GET_ROWS)
        cache = node->src[0]->view_src;
    return cache && cache->extra == layers;
}

static mw_recurrent_pass pass_over(const mw_recurrent_layers *layers,
                                   const struct ggml_tensor *state) {
    const struct ggml_tensor *cache = cache_of(state);
    mw_recurrent_pass pass = layers->pass;
    pass.states = cache->data;
    pass.state_stride = cache->nb[1] / sizeof(float);
    return pass;
}

mw_convolution mw_convolution_of(const mw_recurrent_layers *layers,
                                 const struct ggml_tensor *node) {
    const struct ggml_tensor *joined = mw_joining_node(node), *inputs = joined->src[1];
    return (mw_convolution){
        .pass = pass_over(layers, joined->src[0]),
        .inputs = {inputs->data, inputs->nb[2] / sizeof(float), inputs->nb[0] / sizeof(float), 0},
        .weights = node->src[1]->data,
        .channels = (size_t)node->src[1]->ne[1],
        .taps = (size_t)node->src[1]->ne[0],
        .outputs = joined->data};
}

static mw_by_token by_token(const struct ggml_tensor *tensor) {
    return (mw_by_token){tensor->data, tensor->nb[3] / sizeof(float), tensor->nb[2] / sizeof(float),
                         tensor->nb[1] / sizeof(float)};
}

mw_delta_rule mw_delta_rule_of(const mw_recurrent_layers *layers, const struct ggml_tensor *node) {
    return (mw_delta_rule){.pass = pass_over(layers, node->src[STATE]),
                           .queries = by_token(node->src[QUERIES]),
                           .keys = by_token(node->src[KEYS]),
                           .values = by_token(node->src[VALUES]),
                           .gates = by_token(node->src[GATES]),
                           .betas = by_token(node->src[BETAS]),
                           .heads = (size_t)node->src[VALUES]->ne[1],
                           .key_heads = (size_t)node->src[KEYS]->ne[1],
                           .head_size = (size_t)node->src[VALUES]->ne[0],
                           .outputs = node->data};
}

bool mw_recurrent_fits(const mw_recurrent_layers *layers, const struct ggml_tensor *convolution) {
    return (size_t)convolution->ne[1] == layers->pass.tokens &&
           (size_t)convolution->ne[2] == layers->pass.count;
}
