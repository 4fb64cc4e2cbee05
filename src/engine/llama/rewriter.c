#include "engine/llama/rewriter.h"

#include <stdio.h>

/* ---- Custom operations ---- */

/* A node's `op_params`. The first three are what ggml expects there. */
typedef struct {
    ggml_custom_op_t run;
    int tasks;
    mw_rewriter *rewriter;
    const struct ggml_tensor *convolution; /* that this node computes for a later one */
    float scale;                           /* of attention */
    bool rounded;                          /* a product's inputs are those of the one before */
} custom_op;

_Static_assert(sizeof(custom_op) <= GGML_MAX_OP_PARAMS, "a node has no room for it");

static custom_op op_of(const struct ggml_tensor *node) {
    custom_op op;
    memcpy(&op, node->op_params, sizeof op);
    return op;
}

static bool has_failed(const mw_rewriter *r) {
    return r->out_of_memory || r->was_split;
}

static mw_worker worker_of(const mw_rewriter *r, int index, int count) {
    return (mw_worker){(size_t)index, (size_t)count, r->scratch + (size_t)index * r->scratch_bytes};
}

static mw_product product_of(const mw_rewriter *r, const struct ggml_tensor *node, bool rounded) {
    const struct ggml_tensor *inputs = node->src[1];
    return (mw_product){.weights = mw_packed(&r->packing, node->src[0]),
                        .inputs = inputs->data,
                        .outputs = node->data,
                        .tokens = (size_t)ggml_nrows(inputs),
                        .input_stride = inputs->nb[1] / sizeof(float),
                        .rounded = rounded};
}

static void run_product(struct ggml_tensor *node, int index, int count, void *rewriter) {
    const mw_rewriter *r = rewriter;
    mw_product product = product_of(r, node, op_of(node).rounded);
    if (!has_failed(r))
        r->kernels->multiply(&product, worker_of(r, index, count));
}

static void run_attention(struct ggml_tensor *node, int index, int count, void *rewriter) {
    const mw_rewriter *r = rewriter;
    mw_attention attention = mw_attention_of(node, op_of(node).scale);
    if (!has_failed(r))
        r->kernels->attend(&attention, worker_of(r, index, count));
}

static void run_convolution(struct ggml_tensor *node, int index, int count, void *rewriter) {
    const mw_rewriter *r = rewriter;
    mw_convolution convolution = mw_convolution_of(&r->recurrent, op_of(node).convolution);
    if (!has_failed(r))
        r->kernels->convolve(&convolution, worker_of(r, index, count));
}

static void run_copy(struct ggml_tensor *node, int index, int count, void *rewriter) {
    size_t floats = (size_t)ggml_nelements(node);
    size_t begin = floats * (size_t)index / (size_t)count,
           end = floats * (size_t)(index + 1) / (size_t)count;
    (void)rewriter;
    memcpy((float *)node->data + begin, (const float *)node->src[0]->data + begin,
           (end - begin) * sizeof(float));
}

static void run_delta_rule(struct ggml_tensor *node, int index, int count, void *rewriter) {
    const mw_rewriter *r = rewriter;
    mw_delta_rule rule = mw_delta_rule_of(&r->recurrent, node);
    if (!has_failed(r))
        r->kernels->apply_delta_rule(&rule, worker_of(r, index, count));
}

/* Embeddings may be tied to the output's weights, whose pages in the file are gone. */
static void run_lookup(struct ggml_tensor *node, int index, int count, void *rewriter) {
    const mw_rewriter *r = rewriter;
    const int32_t *ids = node->src[1]->data;
    for (int64_t i = index; i < node->ne[1]; i += count)
        r->kernels->unpack_row(mw_packed(&r->packing, node->src[0]), (size_t)ids[i],
                               (float *)node->data + i * node->ne[0]);
}

/* ---- Rewriting ---- */

static void make_custom(mw_rewriter *r, struct ggml_tensor *node, custom_op op) {
    op.tasks = GGML_N_TASKS_MAX;
    op.rewriter = r;
    node->op = GGML_OP_CUSTOM;
    memcpy(node->op_params, &op, sizeof op);
}

/* Nothing has run yet, so there is nothing in it to keep. */
static bool reserve_scratch(mw_rewriter *r, size_t bytes) {
    if (bytes <= r->scratch_bytes)
        return true;
    free(r->scratch);
    bytes = mw_round_up(bytes + bytes / 2, MW_KERNEL_ALIGNMENT);
    r->scratch = aligned_alloc(MW_KERNEL_ALIGNMENT, bytes * r->threads);
    r->scratch_bytes = r->scratch ? bytes : 0;
    return r->scratch;
}

static bool has_plain_inputs(const struct ggml_tensor *product) {
    const struct ggml_tensor *inputs = product->src[1];
    return inputs->type == GGML_TYPE_F32 && inputs->nb[0] == sizeof(float) &&
           (ggml_is_matrix(inputs) || ggml_is_contiguous(inputs));
}

static void rewrite_product(mw_rewriter *r, struct ggml_tensor *node) {
    mw_weight_type type = mw_packed(&r->packing, node->src[0])->type;
    bool rounded = r->rounded_inputs == node->src[1] && mw_share_inputs(r->rounded_for, type);
    mw_product product = product_of(r, node, rounded);
    r->out_of_memory |= !reserve_scratch(r, mw_product_scratch(&product));
    r->rounded_inputs = node->src[1];
    r->rounded_for = type;
    make_custom(r, node, (custom_op){run_product, .rounded = rounded});
}

static void rewrite_attention(mw_rewriter *r, struct ggml_tensor *node, float scale) {
    mw_attention attention = mw_attention_of(node, scale);
    r->out_of_memory |=
        !mw_attention_prepare(node) || !reserve_scratch(r, mw_attention_scratch(&attention));
    r->rounded_inputs = NULL;
    make_custom(r, node, (custom_op){run_attention, .scale = scale});
}

static void rewrite_recurrent(mw_rewriter *r, struct ggml_tensor *node, ggml_custom_op_t run) {
    if (mw_moves_our_states(&r->recurrent, node)) {
        node->flags &= ~GGML_TENSOR_FLAG_COMPUTE;
    } else if (node->op == GGML_OP_SSM_CONV || run == run_copy) {
        r->was_split |= !mw_recurrent_fits(&r->recurrent, node);
        make_custom(r, mw_joining_node(node), (custom_op){run_convolution, .convolution = node});
        make_custom(r, node, (custom_op){.run = run_copy});
    } else if (node->op == GGML_OP_GATED_DELTA_NET || run == run_delta_rule) {
        mw_delta_rule rule = mw_delta_rule_of(&r->recurrent, node);
        r->out_of_memory |= !reserve_scratch(r, mw_delta_rule_scratch(&rule));
        r->rounded_inputs = NULL;
        make_custom(r, node, (custom_op){.run = run_delta_rule});
    }
}

/* A graph that is used again comes with its nodes rewritten, and with new inputs. */
static void rewrite(mw_rewriter *r, struct ggml_tensor *node) {
    ggml_custom_op_t run = node->op == GGML_OP_CUSTOM ? op_of(node).run : NULL;
    bool is_packed = node->src[0] && mw_packed(&r->packing, node->src[0]);
    float scale;
    memcpy(&scale, node->op_params, sizeof scale);
    if (is_packed &&
        (run == run_product || (node->op == GGML_OP_MUL_MAT && has_plain_inputs(node))))
        rewrite_product(r, node);
    else if (run == run_attention)
        rewrite_attention(r, node, op_of(node).scale);
    else if (node->op == GGML_OP_FLASH_ATTN_EXT && mw_attention_is_adopted(node))
        rewrite_attention(r, node, scale);
    else if (node->op == GGML_OP_SET_ROWS)
        mw_attention_note_write(&r->layers, node);
    else if (node->op == GGML_OP_GET_ROWS && is_packed && ggml_is_vector(node->src[1]))
        make_custom(r, node, (custom_op){.run = run_lookup});
    else if (r->recurrent.are_ours)
        rewrite_recurrent(r, node, run);
}

/* A token takes only a few of a mixture's experts. */
static size_t bytes_read_by(const struct ggml_tensor *product) {
    const struct ggml_tensor *weights = product->src[0];
    if (product->op == GGML_OP_MUL_MAT_ID)
        return weights->nb[2] * (size_t)product->ne[1];
    return weights->op == GGML_OP_NONE ? ggml_nbytes(weights) : 0;
}

static void survey_product(mw_rewriter *r, const struct ggml_tensor *node) {
    bool is_ours = node->op == GGML_OP_MUL_MAT && mw_can_pack(r->scope, node->src[0]) &&
                   has_plain_inputs(node);
    r->products.all++;
    r->weight_bytes.all += bytes_read_by(node);
    if (!is_ours)
        return;
    r->products.ours++;
    r->weight_bytes.ours += bytes_read_by(node);
    r->out_of_memory |= !mw_packing_add(&r->packing, node->src[0]);
}

static void survey(mw_rewriter *r, struct ggml_tensor *node) {
    if (node->op == GGML_OP_MUL_MAT || node->op == GGML_OP_MUL_MAT_ID) {
        survey_product(r, node);
    } else if (node->op == GGML_OP_FLASH_ATTN_EXT) {
        r->out_of_memory |= !mw_attention_adopt(&r->layers, node);
        r->attentions.all++;
        r->attentions.ours += mw_attention_is_adopted(node);
    } else {
        r->out_of_memory |= !mw_recurrent_survey(&r->recurrent, node);
    }
}

bool mw_rewrite_node(struct ggml_tensor *node, bool ask, void *rewriter) {
    mw_rewriter *r = rewriter;
    (void)ask;
    if (node->flags & GGML_TENSOR_FLAG_COMPUTE)
        (r->surveying ? survey : rewrite)(r, node);
    return false; /* we need no result, so the graph is not split here */
}

void mw_rewriter_begin_batch(mw_rewriter *rewriter) {
    rewriter->out_of_memory = rewriter->was_split = false;
    rewriter->rounded_inputs = NULL;
}

bool mw_rewriter_end_survey(mw_rewriter *rewriter) {
    rewriter->surveying = false;
    mw_recurrent_end_survey(&rewriter->recurrent);
    return !rewriter->out_of_memory &&
           mw_packing_run(&rewriter->packing, rewriter->kernels, rewriter->threads);
}

static void list_part(mw_node_count count, const char *name, char *text, size_t size) {
    if (count.ours)
        snprintf(text + strlen(text), size - strlen(text), "%s %s%s", strchr(text, ':') ? "," : ":",
                 count.ours < count.all ? "some " : "", name);
}

void mw_rewriter_describe(const mw_rewriter *rewriter, char *text, size_t size) {
    bool any = rewriter->products.ours || rewriter->attentions.ours || rewriter->recurrent.are_ours;
    snprintf(text, size, "%s", any ? rewriter->kernels->name : "ggml");
    list_part(rewriter->products, "products", text, size);
    list_part(rewriter->attentions, "attention", text, size);
    list_part((mw_node_count){1, rewriter->recurrent.are_ours}, "delta rule", text, size);
}

void mw_rewriter_release(mw_rewriter *rewriter) {
    mw_packing_release(&rewriter->packing);
    mw_attention_release(&rewriter->layers);
    free(rewriter->recurrent.caches.at);
    free(rewriter->scratch);
}
