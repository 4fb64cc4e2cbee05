/* A name in, a ready model out. */
#include "model/model.h"

#include <strings.h>

#include "hub/import.h"
#include "hub/repo.h"

static const char *canonical_precision(const char *name) {
    return !strcasecmp(name, "q8_0")  ? "q8_0"
           : !strcasecmp(name, "f16") ? "f16"
           : !strcasecmp(name, "f32") ? "f32"
                                      : NULL;
}

static mw_status read_options(const mw_model_options *given, mw_model_options *options,
                              mw_error *error) {
    *options = (mw_model_options){.size = sizeof *options};
    if (given)
        MW_TRY(mw_read_sized(options, sizeof *options, given, "mw_model_options", error));
    const char *precision = options->precision;
    if (precision && !(options->precision = canonical_precision(precision)))
        return mw_fail(error, MW_ERROR_ARGUMENT, "precision must be q8_0, f16 or f32, got '%s'",
                       precision);
    if (options->parallel > 64)
        return mw_fail(error, MW_ERROR_ARGUMENT, "parallel must be at most 64, got %zu",
                       options->parallel);
    mw_llama_set_up(options->keep_llama_log);
    return MW_OK;
}

static mw_status find_gguf(const char *name, mw_model_options options, mw_path *path,
                           mw_error *error) {
    if (mw_file_size(name) >= 0)
        return mw_path_format(path, error, "%s", name);
    mw_repo repo = {.options = &options, .error = error};
    mw_path source;
    if (mw_is_folder(name)) {
        MW_TRY(mw_path_format(&source, error, "%s", name));
    } else if (mw_repo_parse(name, &repo)) {
        MW_TRY(mw_repo_fetch(&repo, &source));
        *path = source;
        if (!mw_is_folder(source.text))
            return MW_OK;
    } else {
        return mw_fail(error, MW_ERROR_IO,
                       "no such model file or folder: %s (a Hub model is named owner/repo)", name);
    }
    if (!options.precision)
        options.precision = repo.quant ? canonical_precision(repo.quant) : "q8_0";
    return mw_import(source.text, repo.name, *repo.commit ? repo.commit : NULL, &options, path,
                     error);
}

mw_status mw_model_pull(const char *name, const mw_model_options *options, char **path,
                        mw_error *error) {
    mw_model_options checked;
    mw_path found;
    *path = NULL;
    MW_TRY(read_options(options, &checked, error));
    MW_TRY(find_gguf(name ? name : MW_DEFAULT_MODEL, checked, &found, error));
    MW_TRY(mw_gguf_check(found.text, error));
    *path = strdup(found.text);
    MW_ALLOCATED(*path, error);
    return MW_OK;
}

static mw_status open_local(mw_model *model, const char *name, const mw_model_options *options,
                            mw_engine *engine, mw_error *error) {
    if (options->vocab)
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "a separate vocabulary is only for a remote engine");
    MW_TRY(mw_path_format(&model->name, error, "%s", name ? name : MW_DEFAULT_MODEL));
    MW_TRY(find_gguf(model->name.text, *options, &model->path, error));
    MW_TRY(mw_gguf_open(model->path.text, false, &model->gguf, error));
    return mw_llama_open(&model->gguf, options, &model->llama, engine, error);
}

static mw_status open_remote(mw_model *model, const char *name, mw_model_options options,
                             mw_engine *engine, mw_error *error) {
#ifdef MW_WITH_CURL
    MW_TRY(mw_vllm_connect(name, &options, &model->vllm, error));
    MW_TRY(mw_path_format(&model->name, error, "%s", mw_vllm_name(model->vllm)));
    options.precision = MW_VOCAB_ONLY;
    mw_error cause;
    const char *source = options.vocab ? options.vocab : mw_vllm_source(model->vllm);
    mw_status status = find_gguf(source, options, &model->path, &cause);
    if (status != MW_OK)
        return mw_fail(
            error, status,
            "cannot get the served model's tokenizer, so name one with --vocab FILE.gguf: %s",
            cause.message);
    MW_TRY(mw_gguf_open(model->path.text, true, &model->gguf, error));
    MW_TRY(mw_vllm_start(model->vllm, model->gguf.vocab, engine, error));
    if (options.context && (!engine->context || options.context < engine->context))
        engine->context = options.context;
    engine->max_jobs = options.parallel ? options.parallel : engine->max_jobs;
    return MW_OK;
#else
    (void)model, (void)name, (void)options, (void)engine;
    return mw_fail(error, MW_ERROR_UNSUPPORTED, "this midword was built without libcurl");
#endif
}

static mw_status open_model(mw_model *model, const char *name, const mw_model_options *given,
                            mw_error *error) {
    mw_model_options options;
    mw_engine engine;
    MW_TRY(read_options(given, &options, error));
    MW_TRY(options.url ? open_remote(model, name, options, &engine, error)
                       : open_local(model, name, &options, &engine, error));
    engine.cache_bytes = options.cache_bytes;
    return mw_session_new(model->gguf.vocab, &engine, &model->session, error);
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
    return model->path.text;
}

mw_token mw_model_eos(const mw_model *model) {
    return llama_vocab_eos(model->gguf.tokens);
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
