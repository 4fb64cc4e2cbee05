/* What config.json and the tensors of each known architecture become in a GGUF file. */
#include "hub/import.h"

typedef struct {
    size_t layers, context, width, hidden, heads, kv_heads, head_size;
} shape;

/* One module, with its weight's shape in GGUF's order. */
typedef struct {
    const char *ours, *theirs;
    size_t rows, columns;
    bool transposed, exact, needs_bias;
    size_t head_size;
} module;

static const char *config_text(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

static double config_number(const json_t *object, const char *key, double fallback) {
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? fmax(fmin(json_number_value(number), 1e30), -1e30) : fallback;
}

mw_status mw_config_count(const mw_importing *import, const char *key, size_t fallback,
                          size_t *value) {
    double number = config_number(import->config, key, (double)fallback);
    if (number < 1 || number > 1 << 24 || number != floor(number))
        return mw_fail(import->error, MW_ERROR_FORMAT, "%s/config.json has no usable %s",
                       import->folder, key);
    *value = (size_t)number;
    return MW_OK;
}

static mw_status refuse(const mw_importing *import, const char *what, const char *value) {
    return mw_fail(import->error, MW_ERROR_UNSUPPORTED,
                   "cannot import the %s '%.100s': " MW_GET_A_GGUF, what, value);
}

static const char *architecture(const mw_importing *import) {
    return config_text(import->config, "model_type", "");
}

static bool is_llama(const mw_importing *import) {
    return !strcmp(architecture(import), "llama");
}

mw_status mw_check_architecture(const mw_importing *import) {
    const json_t *config = import->config;
    if (!is_llama(import) && strcmp(architecture(import), "gpt2") != 0)
        return refuse(import, "architecture", architecture(import));
    const char *usual = is_llama(import) ? "silu" : "gelu_new";
    const char *activation =
        config_text(config, is_llama(import) ? "hidden_act" : "activation_function", usual);
    if (strcmp(activation, usual) != 0)
        return refuse(import, "activation", activation);
    if (json_is_true(json_object_get(config, "scale_attn_by_inverse_layer_idx")) ||
        json_is_false(json_object_get(config, "scale_attn_weights")))
        return refuse(import, "option", "scale_attn");
    if (json_is_object(json_object_get(config, "quantization_config")))
        return refuse(import, "option", "quantization_config");
    return MW_OK;
}

/* ---- Keys ---- */

static void set_count(const mw_importing *import, const char *key, size_t value) {
    char name[96];
    snprintf(name, sizeof name, "%s.%s", architecture(import), key);
    gguf_set_val_u32(import->gguf, name, (uint32_t)value);
}

static mw_status set_shape(const mw_importing *import, const shape *s) {
    if (s->layers > 512 || s->heads % s->kv_heads ||
        s->head_size > 2 * MW_COUNT(import->rope_divisors) ||
        (is_llama(import) ? s->head_size % 2 : s->width % s->heads))
        return mw_fail(import->error, MW_ERROR_FORMAT,
                       "%s/config.json has layers or heads that do not fit together",
                       import->folder);
    gguf_set_val_str(import->gguf, "general.architecture", architecture(import));
    set_count(import, "block_count", s->layers);
    set_count(import, "context_length", s->context);
    set_count(import, "embedding_length", s->width);
    set_count(import, "feed_forward_length", s->hidden);
    set_count(import, "attention.head_count", s->heads);
    return MW_OK;
}

/* Llama 3 slows the long wavelengths by `factor`, and blends into the short ones. */
static mw_status plan_llama3_rope(mw_importing *import, const json_t *rope, double base,
                                  size_t head_size) {
    double factor = config_number(rope, "factor", 8),
           low = config_number(rope, "low_freq_factor", 1);
    double high = config_number(rope, "high_freq_factor", 4);
    double trained = config_number(rope, "original_max_position_embeddings", 8192);
    for (size_t i = 0; i < head_size / 2; i++) {
        double turns = trained / (2 * M_PI * pow(base, 2.0 * (double)i / (double)head_size));
        double unscaled = fmin(fmax((turns - low) / (high - low), 0), 1);
        import->rope_divisors[i] = (float)(1 / ((1 - unscaled) / factor + unscaled));
    }
    mw_planned divisors = {"rope_freqs.weight", .rows = 1, .columns = head_size / 2, .exact = true};
    MW_ALLOCATED(MW_PUSH(&import->plan, divisors), import->error);
    return MW_OK;
}

static mw_status set_rope(mw_importing *import, const shape *s) {
    const json_t *rope = json_object_get(import->config, "rope_scaling");
    if (!json_is_object(rope))
        rope = json_object_get(import->config, "rope_parameters");
    double base =
        config_number(rope, "rope_theta", config_number(import->config, "rope_theta", 1e4));
    const char *type = config_text(rope, "rope_type", config_text(rope, "type", "default"));
    gguf_set_val_f32(import->gguf, "llama.rope.freq_base", (float)base);
    set_count(import, "rope.dimension_count", s->head_size);
    if (!strcmp(type, "default"))
        return MW_OK;
    if (!strcmp(type, "llama3"))
        return plan_llama3_rope(import, rope, base, s->head_size);
    bool plain_yarn = !strcmp(type, "yarn") && config_number(rope, "beta_fast", 32) == 32 &&
                      config_number(rope, "beta_slow", 1) == 1 &&
                      !config_number(rope, "attention_factor", 0) &&
                      !config_number(rope, "mscale", 0);
    if (!plain_yarn && strcmp(type, "linear") != 0)
        return refuse(import, "rope scaling", type);
    double trained = config_number(rope, "original_max_position_embeddings", (double)s->context);
    gguf_set_val_str(import->gguf, "llama.rope.scaling.type", type);
    gguf_set_val_f32(import->gguf, "llama.rope.scaling.factor",
                     (float)config_number(rope, "factor", 1));
    set_count(import, "rope.scaling.original_context_length", (size_t)fmin(fmax(trained, 1), 1e9));
    return MW_OK;
}

/* ---- Tensors ---- */

/* A checkpoint of the bare model lacks the prefix. */
static mw_tensor *find_tensor(const mw_importing *import, const char *layer, const char *name,
                              const char *part) {
    char full[128];
    const char *prefix = is_llama(import) ? "model." : "transformer.";
    snprintf(full, sizeof full, "%s%s%s.%s", prefix, layer, name, part);
    mw_tensor *found = mw_safetensors_find(&import->files, full);
    return found ? found : mw_safetensors_find(&import->files, full + strlen(prefix));
}

static mw_status plan_tensor(mw_importing *import, mw_tensor *source, mw_planned planned) {
    size_t rows = planned.transposed ? planned.columns : planned.rows;
    size_t columns = planned.transposed ? planned.rows : planned.columns;
    if (!source)
        return mw_fail(import->error, MW_ERROR_FORMAT, "%s lacks the tensor for %s", import->folder,
                       planned.name);
    if (!source->readable || source->rows != rows || source->columns != columns)
        return mw_fail(import->error, MW_ERROR_FORMAT,
                       "%s: %s is not the %zu by %zu floats that config.json implies",
                       import->folder, source->name, rows, columns);
    source->used = true;
    planned.source = source;
    MW_ALLOCATED(MW_PUSH(&import->plan, planned), import->error);
    return MW_OK;
}

/* A layer below 0 means the modules outside the layers. */
static mw_status plan_module(mw_importing *import, int layer, module m) {
    char ours[16] = "", theirs[24] = "";
    if (layer >= 0) {
        snprintf(ours, sizeof ours, "blk.%d.", layer);
        snprintf(theirs, sizeof theirs, "%s.%d.", is_llama(import) ? "layers" : "h", layer);
    }
    mw_planned weight = {.rows = m.rows,
                         .columns = m.columns,
                         .transposed = m.transposed,
                         .head_size = m.head_size,
                         .exact = m.exact || m.rows == 1};
    snprintf(weight.name, sizeof weight.name, "%s%s.weight", ours, m.ours);
    MW_TRY(plan_tensor(import, find_tensor(import, theirs, m.theirs, "weight"), weight));
    mw_tensor *source = find_tensor(import, theirs, m.theirs, "bias");
    if (!m.needs_bias && (!source || m.rows == 1 || layer < 0))
        return MW_OK;
    mw_planned bias = {.rows = 1,
                       .columns = m.rows == 1 ? m.columns : m.rows,
                       .head_size = m.head_size,
                       .exact = true};
    snprintf(bias.name, sizeof bias.name, "%s%s.bias", ours, m.ours);
    return plan_tensor(import, source, bias);
}

static mw_status plan_modules(mw_importing *import, int layer, const module *modules,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        MW_TRY(plan_module(import, layer, modules[i]));
    return MW_OK;
}

static mw_status read_llama_shape(const mw_importing *import, shape *s) {
    MW_TRY(mw_config_count(import, "num_hidden_layers", 0, &s->layers));
    MW_TRY(mw_config_count(import, "max_position_embeddings", 2048, &s->context));
    MW_TRY(mw_config_count(import, "hidden_size", 0, &s->width));
    MW_TRY(mw_config_count(import, "intermediate_size", 0, &s->hidden));
    MW_TRY(mw_config_count(import, "num_attention_heads", 0, &s->heads));
    MW_TRY(mw_config_count(import, "num_key_value_heads", s->heads, &s->kv_heads));
    return mw_config_count(import, "head_dim", s->width / s->heads, &s->head_size);
}

static mw_status import_llama(mw_importing *import, shape *s) {
    MW_TRY(read_llama_shape(import, s));
    MW_TRY(set_shape(import, s));
    set_count(import, "attention.head_count_kv", s->kv_heads);
    set_count(import, "attention.key_length", s->head_size);
    set_count(import, "attention.value_length", s->head_size);
    gguf_set_val_f32(import->gguf, "llama.attention.layer_norm_rms_epsilon",
                     (float)config_number(import->config, "rms_norm_eps", 1e-6));
    MW_TRY(set_rope(import, s));
    size_t queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    const module outside[] = {{"token_embd", "embed_tokens", .rows = import->vocab_size, s->width},
                              {"output_norm", "norm", .rows = 1, s->width}};
    const module inside[] = {
        {"attn_norm", "input_layernorm", .rows = 1, s->width},
        {"attn_q", "self_attn.q_proj", queries, s->width, .head_size = s->head_size},
        {"attn_k", "self_attn.k_proj", keys, s->width, .head_size = s->head_size},
        {"attn_v", "self_attn.v_proj", .rows = keys, s->width},
        {"attn_output", "self_attn.o_proj", .rows = s->width, queries},
        {"ffn_norm", "post_attention_layernorm", .rows = 1, s->width},
        {"ffn_gate", "mlp.gate_proj", .rows = s->hidden, s->width},
        {"ffn_up", "mlp.up_proj", .rows = s->hidden, s->width},
        {"ffn_down", "mlp.down_proj", .rows = s->width, s->hidden}};
    MW_TRY(plan_modules(import, -1, outside, MW_COUNT(outside)));
    for (int layer = 0; layer < (int)s->layers; layer++)
        MW_TRY(plan_modules(import, layer, inside, MW_COUNT(inside)));
    return MW_OK;
}

static mw_status read_gpt2_shape(const mw_importing *import, shape *s) {
    MW_TRY(mw_config_count(import, "n_layer", 0, &s->layers));
    MW_TRY(mw_config_count(import, "n_positions", 1024, &s->context));
    MW_TRY(mw_config_count(import, "n_embd", 0, &s->width));
    MW_TRY(mw_config_count(import, "n_inner", 4 * s->width, &s->hidden));
    MW_TRY(mw_config_count(import, "n_head", 0, &s->heads));
    s->kv_heads = s->heads;
    s->head_size = s->width / s->heads;
    return MW_OK;
}

static mw_status import_gpt2(mw_importing *import, shape *s) {
    MW_TRY(read_gpt2_shape(import, s));
    MW_TRY(set_shape(import, s));
    gguf_set_val_f32(import->gguf, "gpt2.attention.layer_norm_epsilon",
                     (float)config_number(import->config, "layer_norm_epsilon", 1e-5));
    const module outside[] = {{"token_embd", "wte", .rows = import->vocab_size, s->width},
                              {"position_embd", "wpe", s->context, s->width, .exact = true},
                              {"output_norm", "ln_f", 1, s->width, .needs_bias = true}};
    const module inside[] = {
        {"attn_norm", "ln_1", 1, s->width, .needs_bias = true},
        {"attn_qkv", "attn.c_attn", 3 * s->width, s->width, .transposed = true, .needs_bias = true},
        {"attn_output", "attn.c_proj", s->width, s->width, .transposed = true, .needs_bias = true},
        {"ffn_norm", "ln_2", 1, s->width, .needs_bias = true},
        {"ffn_up", "mlp.c_fc", s->hidden, s->width, .transposed = true, .needs_bias = true},
        {"ffn_down", "mlp.c_proj", s->width, s->hidden, .transposed = true, .needs_bias = true}};
    MW_TRY(plan_modules(import, -1, outside, MW_COUNT(outside)));
    for (int layer = 0; layer < (int)s->layers; layer++)
        MW_TRY(plan_modules(import, layer, inside, MW_COUNT(inside)));
    return MW_OK;
}

static bool has_suffix(const char *name, const char *suffix) {
    size_t length = strlen(name), size = strlen(suffix);
    return length >= size && !strcmp(name + length - size, suffix);
}

/* Dropping a weight would silently give another model; these few are only saved constants. */
static mw_status check_nothing_is_left(const mw_importing *import) {
    for (size_t i = 0; i < import->files.tensors.count; i++) {
        const mw_tensor *tensor = &import->files.tensors.at[i];
        if (!tensor->used && !has_suffix(tensor->name, ".attn.bias") &&
            !has_suffix(tensor->name, ".masked_bias") && !has_suffix(tensor->name, ".inv_freq") &&
            strcmp(tensor->name, "lm_head.weight") != 0)
            return refuse(import, "tensor", tensor->name);
    }
    return MW_OK;
}

mw_status mw_import_architecture(mw_importing *import) {
    shape s = {0};
    MW_TRY(is_llama(import) ? import_llama(import, &s) : import_gpt2(import, &s));
    const json_t *tied = json_object_get(import->config, "tie_word_embeddings");
    if (json_is_boolean(tied) ? json_is_false(tied) : is_llama(import))
        MW_TRY(plan_module(import, -1,
                           (module){"output", "lm_head", .rows = import->vocab_size, s.width}));
    return check_nothing_is_left(import);
}
