/* What config.json and the tensors of each known architecture become in a GGUF file. */
#include "import/importing.h"

/* ---- The tables ---- */

/* The sizes that tensors' shapes are made of. */
typedef enum {
    ONE,
    VOCAB,
    CONTEXT,
    WIDTH,
    TRIPLE_WIDTH,
    HIDDEN,
    HEAD,
    QUERIES,
    KEYS,
    EXTENT_COUNT
} extent;

typedef struct {
    size_t layers, context, width, hidden, heads, kv_heads, head_size;
} shape;

/* One module, with its weight's shape in GGUF's order. A list of them ends with one unnamed. */
typedef struct {
    const char *ours, *theirs;
    extent rows, columns;
    bool transposed, exact, needs_bias, rotary;
} module;

static const module LLAMA_OUTSIDE[] = {{"token_embd", "embed_tokens", .rows = VOCAB, WIDTH},
                                       {"output_norm", "norm", .rows = ONE, WIDTH},
                                       {0}};
static const module LLAMA_LAYER[] = {{"attn_norm", "input_layernorm", .rows = ONE, WIDTH},
                                     {"attn_q", "self_attn.q_proj", QUERIES, WIDTH, .rotary = true},
                                     {"attn_k", "self_attn.k_proj", KEYS, WIDTH, .rotary = true},
                                     {"attn_v", "self_attn.v_proj", .rows = KEYS, WIDTH},
                                     {"attn_output", "self_attn.o_proj", .rows = WIDTH, QUERIES},
                                     {"ffn_norm", "post_attention_layernorm", .rows = ONE, WIDTH},
                                     {"ffn_gate", "mlp.gate_proj", .rows = HIDDEN, WIDTH},
                                     {"ffn_up", "mlp.up_proj", .rows = HIDDEN, WIDTH},
                                     {"ffn_down", "mlp.down_proj", .rows = WIDTH, HIDDEN},
                                     {0}};
static const module HEAD_NORMS[] = {{"attn_q_norm", "self_attn.q_norm", .rows = ONE, HEAD},
                                    {"attn_k_norm", "self_attn.k_norm", .rows = ONE, HEAD},
                                    {0}};
static const module GPT2_OUTSIDE[] = {{"token_embd", "wte", .rows = VOCAB, WIDTH},
                                      {"position_embd", "wpe", CONTEXT, WIDTH, .exact = true},
                                      {"output_norm", "ln_f", ONE, WIDTH, .needs_bias = true},
                                      {0}};
static const module GPT2_LAYER[] = {
    {"attn_norm", "ln_1", ONE, WIDTH, .needs_bias = true},
    {"attn_qkv", "attn.c_attn", TRIPLE_WIDTH, WIDTH, .transposed = true, .needs_bias = true},
    {"attn_output", "attn.c_proj", WIDTH, WIDTH, .transposed = true, .needs_bias = true},
    {"ffn_norm", "ln_2", ONE, WIDTH, .needs_bias = true},
    {"ffn_up", "mlp.c_fc", HIDDEN, WIDTH, .transposed = true, .needs_bias = true},
    {"ffn_down", "mlp.c_proj", WIDTH, HIDDEN, .transposed = true, .needs_bias = true},
    {0}};

/* What the architectures of one family share. */
typedef struct {
    mw_status (*read)(mw_importing *import, shape *s); /* also sets the family's own keys */
    const char *prefix, *layers;                       /* of tensors' names */
    const char *activation_key, *activation;
    const module *outside, *layer;
    bool ties; /* the output to the embedding, unless config.json says otherwise */
} family;

static mw_status read_llama(mw_importing *import, shape *s);
static mw_status read_gpt2(mw_importing *import, shape *s);

static const family LLAMA = {.read = read_llama,
                             .prefix = "model.",
                             .layers = "layers",
                             .activation_key = "hidden_act",
                             .activation = "silu",
                             .outside = LLAMA_OUTSIDE,
                             .layer = LLAMA_LAYER};
static const family GPT2 = {.read = read_gpt2,
                            .prefix = "transformer.",
                            .layers = "h",
                            .activation_key = "activation_function",
                            .activation = "gelu_new",
                            .outside = GPT2_OUTSIDE,
                            .layer = GPT2_LAYER,
                            .ties = true};

typedef struct {
    const char *model_type, *name; /* transformers' and llama.cpp's */
    const family *family;
    const module *more;        /* in each layer */
    bool interleaves;          /* llama.cpp wants the halves of a rotary head so */
    const char *window_switch; /* the key that says whether `sliding_window` holds */
    size_t head_size;          /* by default; 0 for the width over the heads */
} architecture;

static const architecture ARCHITECTURES[] = {
    {"llama", "llama", &LLAMA, .interleaves = true},
    {"mistral", "llama", &LLAMA, .interleaves = true, .window_switch = "sliding_window"},
    {"qwen2", "qwen2", &LLAMA, .window_switch = "use_sliding_window"},
    {"qwen3", "qwen3", &LLAMA, HEAD_NORMS, .window_switch = "use_sliding_window", .head_size = 128},
    {"gpt2", "gpt2", .family = &GPT2},
};

static const architecture *architecture_of(const mw_importing *import) {
    const char *type = mw_config_text(import->config, "model_type", "");
    for (size_t i = 0; i < MW_COUNT(ARCHITECTURES); i++)
        if (!strcmp(ARCHITECTURES[i].model_type, type))
            return &ARCHITECTURES[i];
    return NULL;
}

mw_status mw_check_architecture(const mw_importing *import) {
    const json_t *config = import->config;
    if (!architecture_of(import))
        return mw_refuse_import(import, "architecture", mw_config_text(config, "model_type", ""));
    const family *f = architecture_of(import)->family;
    const char *activation = mw_config_text(config, f->activation_key, f->activation);
    if (strcmp(activation, f->activation) != 0)
        return mw_refuse_import(import, "activation", activation);
    if (json_is_true(json_object_get(config, "scale_attn_by_inverse_layer_idx")) ||
        json_is_false(json_object_get(config, "scale_attn_weights")))
        return mw_refuse_import(import, "option", "scale_attn");
    if (json_is_object(json_object_get(config, "quantization_config")))
        return mw_refuse_import(import, "option", "quantization_config");
    return MW_OK;
}

/* ---- Keys ---- */

typedef struct {
    char text[96];
} key_name;

static key_name own_key(const mw_importing *import, const char *key) {
    key_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", architecture_of(import)->name, key);
    return name;
}

static void set_count(const mw_importing *import, const char *key, size_t value) {
    gguf_set_val_u32(import->gguf, own_key(import, key).text, (uint32_t)value);
}

static void set_real(const mw_importing *import, const char *key, double value) {
    gguf_set_val_f32(import->gguf, own_key(import, key).text, (float)value);
}

static mw_status set_shape(const mw_importing *import, const shape *s, bool fits) {
    if (!fits || s->layers > 512 || s->heads % s->kv_heads ||
        s->head_size > 2 * MW_COUNT(import->rope_divisors))
        return mw_fail(import->error, MW_ERROR_FORMAT,
                       "%s/config.json has layers or heads that do not fit together",
                       import->folder);
    gguf_set_val_str(import->gguf, "general.architecture", architecture_of(import)->name);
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
    double factor = mw_config_number(rope, "factor", 8),
           low = mw_config_number(rope, "low_freq_factor", 1);
    double high = mw_config_number(rope, "high_freq_factor", 4);
    double trained = mw_config_number(rope, "original_max_position_embeddings", 8192);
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
        mw_config_number(rope, "rope_theta", mw_config_number(import->config, "rope_theta", 1e4));
    const char *type = mw_config_text(rope, "rope_type", mw_config_text(rope, "type", "default"));
    if (mw_config_number(rope, "partial_rotary_factor",
                         mw_config_number(import->config, "partial_rotary_factor", 1)) != 1)
        return mw_refuse_import(import, "option", "partial_rotary_factor");
    set_real(import, "rope.freq_base", base);
    set_count(import, "rope.dimension_count", s->head_size);
    if (!strcmp(type, "default"))
        return MW_OK;
    if (!strcmp(type, "llama3") && !strcmp(architecture_of(import)->name, "llama"))
        return plan_llama3_rope(import, rope, base, s->head_size);
    bool plain_yarn = !strcmp(type, "yarn") && mw_config_number(rope, "beta_fast", 32) == 32 &&
                      mw_config_number(rope, "beta_slow", 1) == 1 &&
                      !mw_config_number(rope, "attention_factor", 0) &&
                      !mw_config_number(rope, "mscale", 0) &&
                      !json_is_false(json_object_get(rope, "truncate"));
    if (!plain_yarn && strcmp(type, "linear") != 0)
        return mw_refuse_import(import, "rope scaling", type);
    double trained = mw_config_number(rope, "original_max_position_embeddings", (double)s->context);
    gguf_set_val_str(import->gguf, own_key(import, "rope.scaling.type").text, type);
    set_real(import, "rope.scaling.factor", mw_config_number(rope, "factor", 1));
    set_count(import, "rope.scaling.original_context_length", (size_t)fmin(fmax(trained, 1), 1e9));
    return MW_OK;
}

static mw_status read_llama(mw_importing *import, shape *s) {
    const architecture *a = architecture_of(import);
    MW_TRY(mw_config_count(import, "num_hidden_layers", 0, &s->layers));
    MW_TRY(mw_config_count(import, "max_position_embeddings", 2048, &s->context));
    MW_TRY(mw_config_count(import, "hidden_size", 0, &s->width));
    MW_TRY(mw_config_count(import, "intermediate_size", 0, &s->hidden));
    MW_TRY(mw_config_count(import, "num_attention_heads", 0, &s->heads));
    MW_TRY(mw_config_count(import, "num_key_value_heads", s->heads, &s->kv_heads));
    MW_TRY(mw_config_count(import, "head_dim", a->head_size ? a->head_size : s->width / s->heads,
                           &s->head_size));
    /* llama.cpp gives these no sliding window, and is right for as long as none would slide. */
    if (a->window_switch && mw_config_is_set(import->config, a->window_switch)) {
        size_t window;
        MW_TRY(mw_config_count(import, "sliding_window", s->context, &window));
        s->context = MW_MIN(s->context, window);
    }
    MW_TRY(set_shape(import, s, s->head_size % 2 == 0));
    set_count(import, "attention.head_count_kv", s->kv_heads);
    set_count(import, "attention.key_length", s->head_size);
    set_count(import, "attention.value_length", s->head_size);
    set_real(import, "attention.layer_norm_rms_epsilon",
             mw_config_number(import->config, "rms_norm_eps", 1e-6));
    return set_rope(import, s);
}

static mw_status read_gpt2(mw_importing *import, shape *s) {
    MW_TRY(mw_config_count(import, "n_layer", 0, &s->layers));
    MW_TRY(mw_config_count(import, "n_positions", 1024, &s->context));
    MW_TRY(mw_config_count(import, "n_embd", 0, &s->width));
    MW_TRY(mw_config_count(import, "n_inner", 4 * s->width, &s->hidden));
    MW_TRY(mw_config_count(import, "n_head", 0, &s->heads));
    s->kv_heads = s->heads;
    s->head_size = s->width / s->heads;
    set_real(import, "attention.layer_norm_epsilon",
             mw_config_number(import->config, "layer_norm_epsilon", 1e-5));
    return set_shape(import, s, s->width % s->heads == 0);
}

/* ---- Tensors ---- */

/* A checkpoint of the bare model lacks the prefix. */
static mw_tensor *find_tensor(const mw_importing *import, const char *layer, const char *name,
                              const char *part) {
    char full[128];
    const char *prefix = architecture_of(import)->family->prefix;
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
static mw_status plan_module(mw_importing *import, const size_t *sizes, int layer,
                             const module *m) {
    const architecture *a = architecture_of(import);
    char ours[16] = "", theirs[24] = "";
    if (layer >= 0) {
        snprintf(ours, sizeof ours, "blk.%d.", layer);
        snprintf(theirs, sizeof theirs, "%s.%d.", a->family->layers, layer);
    }
    mw_planned weight = {.rows = sizes[m->rows],
                         .columns = sizes[m->columns],
                         .transposed = m->transposed,
                         .head_size = m->rotary && a->interleaves ? sizes[HEAD] : 0,
                         .exact = m->exact || m->rows == ONE,
                         .by_token = m->rows == VOCAB};
    snprintf(weight.name, sizeof weight.name, "%s%s.weight", ours, m->ours);
    MW_TRY(plan_tensor(import, find_tensor(import, theirs, m->theirs, "weight"), weight));
    mw_tensor *source = find_tensor(import, theirs, m->theirs, "bias");
    if (!m->needs_bias && (!source || m->rows == ONE || layer < 0))
        return MW_OK;
    mw_planned bias = {.rows = 1,
                       .columns = m->rows == ONE ? weight.columns : weight.rows,
                       .head_size = weight.head_size,
                       .exact = true};
    snprintf(bias.name, sizeof bias.name, "%s%s.bias", ours, m->ours);
    return plan_tensor(import, source, bias);
}

static mw_status plan_modules(mw_importing *import, const size_t *sizes, int layer,
                              const module *modules) {
    for (const module *m = modules; m && m->ours; m++)
        MW_TRY(plan_module(import, sizes, layer, m));
    return MW_OK;
}

/* transformers keeps an output matrix that differs from the embedding, even if told to tie them. */
static mw_status needs_own_output(mw_importing *import, bool *needs) {
    const family *f = architecture_of(import)->family;
    const json_t *tied = json_object_get(import->config, "tie_word_embeddings");
    const mw_tensor *output = find_tensor(import, "", "lm_head", "weight");
    *needs = json_is_boolean(tied) ? json_is_false(tied) : !f->ties;
    if (*needs || !output)
        return MW_OK;
    return mw_safetensors_differ(&import->files,
                                 find_tensor(import, "", f->outside->theirs, "weight"), output,
                                 needs, import->error);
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
            return mw_refuse_import(import, "tensor", tensor->name);
    }
    return MW_OK;
}

mw_status mw_import_architecture(mw_importing *import) {
    static const module output = {"output", "lm_head", .rows = VOCAB, WIDTH};
    const architecture *a = architecture_of(import);
    shape s = {0};
    bool own_output;
    MW_TRY(a->family->read(import, &s));
    const size_t sizes[EXTENT_COUNT] = {[ONE] = 1,
                                        [VOCAB] = import->vocab_size,
                                        [CONTEXT] = s.context,
                                        [WIDTH] = s.width,
                                        [TRIPLE_WIDTH] = 3 * s.width,
                                        [HIDDEN] = s.hidden,
                                        [HEAD] = s.head_size,
                                        [QUERIES] = s.heads * s.head_size,
                                        [KEYS] = s.kv_heads * s.head_size};
    MW_TRY(plan_modules(import, sizes, -1, a->family->outside));
    for (int layer = 0; layer < (int)s.layers; layer++) {
        MW_TRY(plan_modules(import, sizes, layer, a->family->layer));
        MW_TRY(plan_modules(import, sizes, layer, a->more));
    }
    MW_TRY(needs_own_output(import, &own_output));
    if (own_output)
        MW_TRY(plan_module(import, sizes, -1, &output));
    return check_nothing_is_left(import);
}
