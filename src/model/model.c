/* A name in, a ready model out. */
#include "model/model.h"

#include "engine/llama/machine.h"
#include "import/gguf_file.h"
#include "import/import.h"
#include "session/drafter.h"

static mw_status read_options(const mw_model_options *given, mw_model_options *options,
                              mw_error *error) {
    *options = (mw_model_options){.size = sizeof *options};
    if (given)
        MW_TRY(mw_read_sized(options, sizeof *options, given, "mw_model_options", error));
    const char *precision = options->precision;
    if (precision && !(options->precision = mw_precision_named(precision)))
        return mw_fail(error, MW_ERROR_ARGUMENT, "precision must be " MW_PRECISIONS ", got '%s'",
                       precision);
    if (options->parallel > 64)
        return mw_fail(error, MW_ERROR_ARGUMENT, "parallel must be at most 64, got %zu",
                       options->parallel);
    mw_llama_set_up(options->keep_llama_log);
    const mw_cpu_kernels *unused; /* a wrong name should not wait for a download */
    return mw_choose_kernels(options, &unused, error);
}

mw_status mw_model_pull(const char *name, const mw_model_options *options, char **path,
                        mw_error *error) {
    mw_model_options checked;
    mw_location found = {0};
    *path = NULL;
    MW_TRY(read_options(options, &checked, error));
    MW_TRY(mw_locate(name ? name : MW_DEFAULT_MODEL, checked, &found, error));
    MW_TRY(mw_gguf_check(found.path.text, error));
    *path = strdup(found.path.text);
    MW_ALLOCATED(*path, error);
    return MW_OK;
}

static mw_status open_local(mw_model *model, const char *name, const mw_model_options *options,
                            mw_engine *engine, mw_error *error) {
    if (options->vocab)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "a separate vocabulary is only for a remote engine");
    MW_TRY(mw_path_format(&model->name, error, "%s", name ? name : MW_DEFAULT_MODEL));
    MW_TRY(mw_locate(model->name.text, *options, &model->file, error));
    MW_TRY(mw_gguf_open(model->file.path.text, options, &model->gguf, error));
    MW_TRY(mw_llama_open(&model->gguf, options, &model->llama, engine, error));
    model->note_warns = true;
    if (model->file.stale)
        mw_describe(&model->note, MW_OK,
                    "the source is out of reach, so this is an earlier import: %s",
                    model->file.path.text);
    else if (options->gpu_layers > 0 && !mw_runs_on_gpu(options))
        mw_describe(&model->note, MW_OK, "no GPU was found, so all layers run on the CPU");
    return MW_OK;
}

static mw_status open_remote(mw_model *model, const char *name, mw_model_options options,
                             mw_engine *engine, mw_error *error) {
#ifdef MW_WITH_CURL
    if (options.gpu_layers)
        return mw_fail(error, MW_ERROR_ARGUMENT, "gpu_layers is not for a remote engine");
    if (options.kernels && strcmp(options.kernels, "auto") != 0)
        return mw_fail(error, MW_ERROR_ARGUMENT, "kernels is not for a remote engine");
    MW_TRY(mw_vllm_connect(name, &options, &model->vllm, error));
    MW_TRY(mw_path_format(&model->name, error, "%s", mw_vllm_name(model->vllm)));
    options.precision = MW_VOCAB_ONLY;
    mw_error cause;
    const char *source = options.vocab ? options.vocab : mw_vllm_source(model->vllm);
    mw_status status = mw_locate(source, options, &model->file, &cause);
    if (status != MW_OK)
        return mw_fail(
            error, status,
            "cannot get the served model's tokenizer, so name one with --vocab FILE.gguf: %s",
            cause.message);
    MW_TRY(mw_gguf_open(model->file.path.text, &options, &model->gguf, error));
    MW_TRY(mw_vllm_start(model->vllm, model->gguf.vocab, engine, error));
    mw_describe(&model->note, MW_OK, "%s", mw_vllm_route(model->vllm, &model->note_warns));
    if (options.context && (!engine->context || options.context < engine->context))
        engine->context = options.context;
    engine->max_jobs = options.parallel ? options.parallel : engine->max_jobs;
    return MW_OK;
#else
    (void)model, (void)name, (void)options, (void)engine;
    return mw_fail(error, MW_ERROR_UNSUPPORTED, "this midword was built without libcurl");
#endif
}

static mw_status open_drafter(mw_model *model, mw_model_options options, mw_error *error) {
    const size_t pass_tokens = 128;
    const char *name = options.draft_model;
    mw_error cause;
    if (options.url || model->llama.slots.recurrent)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s takes no draft model",
                       options.url ? "a remote engine" : "a recurrent model");
    options.draft_model = options.chat_template = NULL;
    options.context = options.cache_tokens = 0;
    options.cache_bytes = 32 << 20;
    options.pass_tokens = pass_tokens;
    if (mw_model_open(name, &options, &model->drafter, &cause) != MW_OK)
        return mw_fail(error, cause.status, "the draft model: %s", cause.message);
    mw_session_set_drafter(model->session, model->drafter->session);
    return MW_OK;
}

static mw_status open_model(mw_model *model, const char *name, const mw_model_options *given,
                            mw_error *error) {
    mw_model_options options;
    mw_engine engine;
    MW_TRY(read_options(given, &options, error));
    MW_TRY(options.url ? open_remote(model, name, options, &engine, error)
                       : open_local(model, name, &options, &engine, error));
    size_t usual_cache = MW_MIN((size_t)MW_USUAL_CACHE_BYTES, mw_memory_bytes() / 8);
    engine.cache_bytes = options.cache_bytes ? options.cache_bytes : usual_cache;
    MW_TRY(mw_session_new(model->gguf.vocab, &engine, &model->session, error));
    model->session->traits.takes_grammars = model->vllm != NULL;
    model->session->count_held = model->vllm ? NULL : mw_llama_count_held;
#ifdef MW_WITH_XGRAMMAR
    MW_ALLOCATED(model->xgrammar = mw_xgrammar_new(model->gguf.vocab), error);
    mw_session_set_compiler(model->session, mw_xgrammar_compile, model->xgrammar);
#endif
    MW_ALLOCATED(model->templates = mw_templates_new(&model->gguf), error);
    return options.draft_model ? open_drafter(model, options, error) : MW_OK;
}

mw_status mw_model_open(const char *name, const mw_model_options *options, mw_model **model,
                        mw_error *error) {
    *model = calloc(1, sizeof **model);
    MW_ALLOCATED(*model, error);
    mw_status status = open_model(*model, name, options, error);
    if (status != MW_OK) {
        mw_model_free(*model);
        *model = NULL;
    }
    return status;
}

void mw_model_free(mw_model *model) {
    if (!model)
        return;
    mw_session_free(model->session);
    mw_model_free(model->drafter);
    mw_templates_free(model->templates);
#ifdef MW_WITH_XGRAMMAR
    mw_xgrammar_free(model->xgrammar);
#endif
#ifdef MW_WITH_CURL
    mw_vllm_free(model->vllm);
#endif
    mw_llama_close(&model->llama);
    mw_gguf_close(&model->gguf);
    free(model);
}

mw_session *mw_model_session(mw_model *model) {
    return model->session;
}

const mw_vocab *mw_model_vocab(const mw_model *model) {
    return model->gguf.vocab;
}

const char *mw_model_name(const mw_model *model) {
    return model->name.text;
}

const char *mw_model_path(const mw_model *model) {
    return model->file.path.text;
}

const char *mw_model_kernels(const mw_model *model) {
    return model->vllm ? "remote" : model->llama.kernels;
}

const char *mw_usual_kernels(void) {
    const mw_cpu_kernels *set = NULL;
    mw_llama_set_up(false);
    mw_choose_kernels(&(mw_model_options){0}, &set, NULL);
    return set ? set->name : "ggml";
}

mw_pass_bytes mw_model_pass_bytes(const mw_model *model) {
    mw_node_count bytes = model->llama.rewriter.weight_bytes;
    return (mw_pass_bytes){bytes.all, bytes.ours};
}

mw_token mw_model_eos(const mw_model *model) {
    return llama_vocab_eos(model->gguf.tokens);
}

mw_engine_note mw_model_engine_note(const mw_model *model) {
    return (mw_engine_note){*model->note.message ? model->note.message : NULL, model->note_warns};
}

bool mw_model_accepts(const mw_model *model, const mw_settings *settings) {
    const mw_engine *engine = &model->session->engine;
    return !engine->accepts || engine->accepts(engine->user, MW_COMPLETE, settings, NULL) == MW_OK;
}

mw_status mw_hand_over(mw_status status, mw_tokens *built, mw_token **ids, size_t *count) {
    if (status != MW_OK) {
        free(built->at);
        *built = (mw_tokens){0};
    }
    *ids = built->at;
    *count = built->count;
    return status;
}
