/* Sizes a libllama context so that no pass can exceed what it was built for. */
#include "engine/llama/engine.h"

#include <stdio.h>

#include "base/limits.h"
#include "engine/llama/gguf_open.h"
#include "engine/llama/hybrid_pass.h"
#include "engine/llama/machine.h"
#include "engine/llama/nothrow.h"
#include "engine/llama/pass.h"

enum {
    MAX_ROWS = 64,
    SLOTS = 2 * MAX_ROWS,             /* each row may need a source and a target */
    RECURRENT_SLOTS = MW_STATE_COUNT, /* each holds a whole state */
    BATCH_TOKENS = 512,
    USUAL_CONTEXT = 8192,
    MAX_THREADS = 256
};

static bool should_abort(void *user) {
    const mw_llama_engine *llama = user;
    return llama->rewriter.surveying || (llama->interruptible && mw_pass_interrupted(llama->pass));
}

static void clear(void *user) {
    mw_llama_engine *llama = user;
    mw_slots_clear(&llama->slots);
    mw_states_clear(&llama->states);
}

/* A pass that ran while the file changed may have left wrong rows in the cache. */
static mw_status accepts(void *user, mw_question question, const mw_settings *settings,
                         mw_error *error) {
    (void)question, (void)settings;
    return mw_check_mapped_files(&((const mw_llama_engine *)user)->model->files, error);
}

typedef struct {
    char text[64];
} file_value;

static file_value value_of(const struct llama_model *model, const char *name) {
    file_value value = {""};
    char key[128];
    llama_model_meta_val_str(model, "general.architecture", value.text, sizeof value.text);
    snprintf(key, sizeof key, "%s.%s", value.text, name);
    llama_model_meta_val_str(model, key, value.text, sizeof value.text);
    return value;
}

/* Qwen's configs turn YaRN on, and leave the context at the length that it extends. */
static size_t longest_context(const struct llama_model *model) {
    double longest = llama_model_n_ctx_train(model);
    if (!strcmp(value_of(model, "rope.scaling.type").text, "yarn") &&
        longest == strtod(value_of(model, "rope.scaling.original_context_length").text, NULL))
        longest /= fminf(llama_model_rope_freq_scale_train(model), 1);
    return (size_t)fmin(fmax(round(longest), 1), MW_MAX_CONTEXT);
}

static mw_status choose_sizes(const struct llama_model *model, const mw_model_options *options,
                              mw_llama_engine *llama, mw_engine *engine, mw_error *error) {
    size_t trained = longest_context(model);
    if (options->context > trained)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "the context must be at most the model's %zu tokens, got %zu", trained,
                       options->context);
    if (options->threads > MAX_THREADS)
        return mw_fail(error, MW_ERROR_ARGUMENT, "threads must be at most %d, got %zu", MAX_THREADS,
                       options->threads);
    if (options->cache_tokens > 4 * (size_t)MW_MAX_CONTEXT)
        return mw_fail(error, MW_ERROR_ARGUMENT, "cache_tokens must be at most %d",
                       4 * MW_MAX_CONTEXT);
    engine->context = options->context ? options->context : MW_MIN(trained, USUAL_CONTEXT);
    llama->cells = options->cache_tokens ? MW_MAX(options->cache_tokens, engine->context)
                                         : engine->context + 2048;
    engine->cache_tokens = llama->cells;
    llama->pass_tokens = options->pass_tokens;
    llama->slots.recurrent = llama_model_is_recurrent(model) || llama_model_is_hybrid(model);
    llama->slots.window = llama_model_n_swa(model);
    llama->slots.count = llama->slots.recurrent ? RECURRENT_SLOTS : SLOTS;
    engine->max_rows = MAX_ROWS;
    engine->max_jobs = llama->slots.recurrent ? RECURRENT_SLOTS / 4 : options->parallel;
    return MW_OK;
}

/* In further rows: the time to read the weights, over that to multiply them by one more token.
 * `make bench BENCH=passes` measures it. */
static double pass_cost(const mw_llama_engine *llama) {
    const double ours_at_q8_0 = 6, bytes_at_q8_0 = 34.0 / 32, ggml = 2, gpu = 32;
    const mw_rewriter *r = &llama->rewriter;
    if (llama->slots.recurrent) /* it takes its paths one by one, so a guess saves nothing */
        return 0.5;
    if (llama->on_gpu)
        return gpu;
    if (!r->weight_bytes.ours)
        return ggml;
    double row = mw_packing_row_cost(&r->packing) * bytes_at_q8_0 / ours_at_q8_0 +
                 (double)(r->weight_bytes.all - r->weight_bytes.ours) / ggml;
    double cost = round(4 * (double)r->weight_bytes.all / row) / 4;
    return r->recurrent.are_ours ? cost * 0.75 : cost; /* which reads an accepted guess again */
}

static struct llama_context_params context_params(mw_llama_engine *llama, int threads) {
    struct llama_context_params params = llama_context_default_params();
    size_t padding = llama_model_is_hybrid(llama->model->model) ? BATCH_TOKENS : 0;
    params.n_ctx = (uint32_t)MW_MAX(llama->cells + padding, BATCH_TOKENS);
    params.n_batch = params.n_ubatch = BATCH_TOKENS;
    params.n_seq_max = (uint32_t)llama->slots.count;
    params.n_outputs_max = SLOTS;
    params.n_threads = params.n_threads_batch = threads;
    params.kv_unified = params.swa_full = params.no_perf = true;
    params.abort_callback = should_abort;
    params.abort_callback_data = llama;
    params.cb_eval = llama->rewriter.kernels ? mw_rewrite_node : NULL;
    params.cb_eval_user_data = &llama->rewriter;
    /* Whoever chooses f32 weights wants the model's own numbers, so attention stays f32 too. */
    if (llama_model_ftype(llama->model->model) == LLAMA_FTYPE_ALL_F32) {
        params.type_k = params.type_v = GGML_TYPE_F32;
        params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    }
    return params;
}

/* libllama has no list of a model's operations, so we look at the graph of one token. */
static mw_status install_kernels(mw_llama_engine *llama, mw_error *error) {
    const llama_pos start = 0;
    llama_batch_ext_set_pos(llama->batch, llama_batch_ext_add_token(llama->batch, 0, 0), &start);
    llama_batch_ext_set_output_logits(llama->batch, 0, true);
    llama->rewriter.surveying = true;
    /* That graph is never run, which the log would call a failure. */
    ggml_log_callback log;
    void *log_user;
    llama_log_get(&log, &log_user);
    llama_log_set(mw_llama_say_nothing, NULL);
    mw_nothrow_process(llama->context, llama->batch);
    llama_log_set(log, log_user);
    llama_memory_clear(llama->slots.memory, false);
    if (!mw_rewriter_end_survey(&llama->rewriter))
        return mw_fail(error, MW_ERROR_MEMORY,
                       "there is no memory to pack the weights in; try --kernels ggml");
    return MW_OK;
}

mw_status mw_llama_open(const mw_gguf_model *model, const mw_model_options *options,
                        mw_llama_engine *llama, mw_engine *engine, mw_error *error) {
    *engine = (mw_engine){.size = sizeof *engine,
                          .evaluate = mw_llama_evaluate,
                          .clear = clear,
                          .accepts = accepts,
                          .user = llama};
    llama->model = model;
    llama->on_gpu = mw_runs_on_gpu(options);
    MW_TRY(choose_sizes(model->model, options, llama, engine, error));
    int threads = options->threads ? (int)options->threads : mw_usual_threads();
    llama->rewriter = (mw_rewriter){
        .kernels = model->kernels, .threads = (size_t)threads, .scope = model->packing};
    llama->context = llama_init_from_model(model->model, context_params(llama, threads));
    if (!llama->context)
        return mw_fail(error, MW_ERROR_MEMORY,
                       "llama.cpp cannot make room for %zu tokens; try a smaller context",
                       llama->cells);
    llama->slots.memory = llama_get_memory(llama->context);
    if (!llama->slots.memory || !llama_get_causal_attn(llama->context))
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "this model does not write text left to right");
    mw_threads_attach(&llama->threads, llama->context, threads,
                      !options->threads && !llama->on_gpu);
    llama->batch_size = llama_n_batch(llama->context);
    llama->batch = llama_batch_ext_init(llama->context);
    llama->slots.at = calloc((size_t)llama->slots.count, sizeof(mw_slot));
    MW_ALLOCATED(llama->batch && llama->slots.at, error);
    if (model->kernels)
        MW_TRY(install_kernels(llama, error));
    if (llama->rewriter.recurrent.are_ours) {
        llama->slots.recurrent = false;
        engine->max_jobs =
            MW_MIN(options->parallel ? options->parallel : SIZE_MAX, (size_t)MW_MOST_BRANCHES);
    }
    mw_rewriter_describe(&llama->rewriter, llama->kernels, sizeof llama->kernels);
    engine->pass_cost = pass_cost(llama);
    return MW_OK;
}

size_t mw_llama_count_held(void *user, uint64_t scope, const mw_token *ids, size_t count) {
    const mw_llama_engine *llama = user;
    size_t held;
    mw_slots_best(&llama->slots, (mw_scoped_path){scope, ids, count}, &held);
    if (llama->rewriter.recurrent.are_ours)
        mw_states_best(&llama->states, (mw_scoped_path){scope, ids, held}, &held);
    return held;
}

void mw_llama_close(mw_llama_engine *llama) {
    for (int i = 0; llama->slots.at && i < llama->slots.count; i++)
        free(llama->slots.at[i].ids.at);
    free(llama->slots.at);
    mw_states_clear(&llama->states);
    mw_tree_release(&llama->tree);
    if (llama->batch)
        llama_batch_ext_free(llama->batch);
    llama_free(llama->context);
    mw_threads_release(&llama->threads);
    mw_rewriter_release(&llama->rewriter);
}
