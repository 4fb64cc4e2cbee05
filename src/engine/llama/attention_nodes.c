#include "engine/llama/attention_nodes.h"

/* The node's sources. The tokens come in slices, and each slice may list its own cells. */
enum {
    QUERIES,
    KEYS,
    VALUES,
    MASK,
    SINKS,
    CELLS,
    KNOWN_SOURCES
};

static bool is_plain_cache(const struct ggml_tensor *cache, int64_t head_size) {
    return cache->type == GGML_TYPE_F16 && cache->ne[0] == head_size && cache->ne[3] == 1 &&
           cache->nb[0] == sizeof(uint16_t) && cache->view_src && !cache->view_offs &&
           cache->view_src->op == GGML_OP_NONE;
}

/* A mask that is an input can be read before the graph runs. */
static bool is_plain_mask(const struct ggml_tensor *mask) {
    return mask && mask->op == GGML_OP_NONE && mask->type == GGML_TYPE_F16 && mask->ne[2] == 1;
}

static bool is_supported(const struct ggml_tensor *node) {
    const struct ggml_tensor *queries = node->src[QUERIES];
    int64_t size = queries->ne[0];
    struct {
        float scale, alibi, soft_cap;
    } given;
    memcpy(&given, node->op_params, sizeof given);
    return size % MW_HEAD_STEP == 0 && size <= MW_LARGEST_HEAD && queries->type == GGML_TYPE_F32 &&
           queries->nb[0] == sizeof(float) && is_plain_cache(node->src[KEYS], size) &&
           is_plain_cache(node->src[VALUES], size) && is_plain_mask(node->src[MASK]) &&
           node->src[KEYS]->ne[2] == node->src[VALUES]->ne[2] && !given.alibi && !given.soft_cap &&
           !node->src[SINKS] && !node->src[KNOWN_SOURCES];
}

/* Those of the node's mask, or else unused ones. NULL if there are neither. */
static mw_masked_keys *keys_of(const struct ggml_tensor *node) {
    mw_layer_set *set = node->src[KEYS]->view_src->extra;
    for (size_t i = 0; set && i < MW_COUNT(set->by_mask); i++)
        if (!set->by_mask[i].mask || set->by_mask[i].mask == node->src[MASK])
            return &set->by_mask[i];
    return NULL;
}

/* Layers that share a mask share their cells. */
static bool adopt_cache(mw_attention_layers *layers, const struct ggml_tensor *node) {
    struct ggml_tensor *cache = node->src[KEYS]->view_src;
    size_t index = 0;
    while (index < layers->count && layers->sets[index].by_mask[0].mask != node->src[MASK])
        index++;
    if (index == MW_COUNT(layers->sets))
        return true;
    mw_layer_set *set = cache->extra = &layers->sets[index];
    if (index < layers->count)
        return true;
    layers->count++;
    set->first_cache = cache;
    return mw_write_order_init(&set->order, (size_t)cache->ne[1]);
}

bool mw_attention_adopt(mw_attention_layers *layers, const struct ggml_tensor *node) {
    if (!is_supported(node))
        return true;
    if (!node->src[KEYS]->view_src->extra && !adopt_cache(layers, node))
        return false;
    mw_masked_keys *keys = keys_of(node);
    if (keys)
        keys->mask = node->src[MASK];
    return true;
}

bool mw_attention_is_adopted(const struct ggml_tensor *node) {
    return is_supported(node) && keys_of(node);
}

void mw_attention_note_write(mw_attention_layers *layers, const struct ggml_tensor *node) {
    const struct ggml_tensor *cells = node->src[1];
    for (mw_layer_set *set = layers->sets; set < layers->sets + layers->count; set++)
        if (node->view_src == set->first_cache) {
            mw_write_order_add(&set->order, cells->data, (size_t)cells->ne[0]);
            for (size_t i = 0; i < MW_COUNT(set->by_mask); i++)
                set->by_mask[i].mask = NULL;
        }
}

static const void *row_of(const struct ggml_tensor *tensor, size_t offset) {
    return tensor ? (const char *)tensor->data + offset : NULL;
}

static mw_token_view view_of(const void *user, size_t token) {
    const struct ggml_tensor *node = user, *mask = node->src[MASK], *cells = node->src[CELLS];
    size_t each = (size_t)node->src[QUERIES]->ne[1], slice = token / each;
    return (mw_token_view){row_of(mask, slice * mask->nb[3] + token % each * mask->nb[1]),
                           row_of(cells, cells ? slice * cells->nb[1] : 0), (size_t)mask->ne[0]};
}

bool mw_attention_prepare(const struct ggml_tensor *node) {
    mw_layer_set *set = node->src[KEYS]->view_src->extra;
    size_t tokens = (size_t)(node->src[QUERIES]->ne[1] * node->src[QUERIES]->ne[3]);
    mw_masked_keys *keys = keys_of(node);
    if (keys->mask)
        return true;
    keys->mask = node->src[MASK];
    return mw_group_keys(&keys->groups, &set->order, tokens, view_of, node);
}

static mw_heads heads_of(const struct ggml_tensor *tensor) {
    return (mw_heads){tensor->data, tensor->nb[1] / tensor->nb[0], tensor->nb[2] / tensor->nb[0]};
}

mw_attention mw_attention_of(const struct ggml_tensor *node, float scale) {
    return (mw_attention){.queries = heads_of(node->src[QUERIES]),
                          .keys = heads_of(node->src[KEYS]),
                          .values = heads_of(node->src[VALUES]),
                          .outputs = node->data,
                          .heads = (size_t)node->src[QUERIES]->ne[2],
                          .key_heads = (size_t)node->src[KEYS]->ne[2],
                          .head_size = (size_t)node->src[QUERIES]->ne[0],
                          .scale = scale,
                          .groups = &keys_of(node)->groups};
}

void mw_attention_release(mw_attention_layers *layers) {
    for (size_t i = 0; i < layers->count; i++) {
        mw_write_order_release(&layers->sets[i].order);
        for (size_t mask = 0; mask < MW_COUNT(layers->sets[i].by_mask); mask++)
            mw_key_groups_release(&layers->sets[i].by_mask[mask].groups);
    }
}
