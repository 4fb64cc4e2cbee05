/* Reads libllama's attention nodes for our kernel, and follows the writes to their caches. */
#ifndef MW_ATTENTION_NODES_H
#define MW_ATTENTION_NODES_H

#include <ggml.h>

#include "kernels/kernels.h"

typedef struct {
    const struct ggml_tensor *mask; /* that the groups were made from, in this pass; or NULL */
    mw_key_groups groups;
} mw_masked_keys;

/* The layers whose caches have the same cells. A model with a sliding window has two such sets. */
typedef struct {
    const struct ggml_tensor *first_cache; /* the keys of its first layer, which speak for all */
    mw_write_order order;
    /* Gemma 4's later layers read earlier ones' caches, and only for tokens that give a row. */
    mw_masked_keys by_mask[2];
} mw_layer_set;

typedef struct {
    mw_layer_set sets[2];
    size_t count;
} mw_attention_layers;

/* For each FLASH_ATTN_EXT node of the first graph. It leaves alone a layer that the kernel cannot
 * compute. False when memory is short. */
bool mw_attention_adopt(mw_attention_layers *layers, const struct ggml_tensor *node);
bool mw_attention_is_adopted(const struct ggml_tensor *node);
/* For each SET_ROWS node of the later ones. */
void mw_attention_note_write(mw_attention_layers *layers, const struct ggml_tensor *node);
/* Groups the pass's tokens, unless an earlier layer has. False when memory is short. */
bool mw_attention_prepare(const struct ggml_tensor *node);
mw_attention mw_attention_of(const struct ggml_tensor *node, float scale);
void mw_attention_release(mw_attention_layers *layers);

#endif
