#include "engine/gguf_model.h"

#include <dlfcn.h>
#include <gguf.h>

#include "hub/files.h"

static void say_nothing(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

/* A portable build keeps its back ends beside libggml. The default search would also load code
 * from the working directory. */
static void load_backends(void) {
    union {
        void (*function)(void);
        void *address;
    } anchor = {ggml_backend_load_all};
    Dl_info library;
    mw_path folder;
    if (ggml_backend_dev_count() || !dladdr(anchor.address, &library) ||
        !realpath(library.dli_fname, folder.text))
        return;
    *strrchr(folder.text, '/') = '\0';
    ggml_backend_load_all_from_path(folder.text);
}

void mw_llama_set_up(bool keep_log) {
    if (!keep_log)
        llama_log_set(say_nothing, NULL);
    load_backends();
    if (ggml_backend_dev_count())
        llama_backend_init();
}

static mw_status check_magic(const char *path, mw_error *error) {
    char magic[8] = "";
    FILE *file = fopen(path, "rb");
    if (!file)
        return mw_file_failure(error, "read", path);
    size_t got = fread(magic, 1, sizeof magic, file);
    fclose(file);
    if (got >= 4 && !memcmp(magic, GGUF_MAGIC, 4))
        return MW_OK;
    return mw_fail(error, MW_ERROR_FORMAT, "%s is not a GGUF file%s", path,
                   !got                            ? ": it is empty"
                   : !memcmp(magic, "version ", 8) ? " but a Git LFS pointer; run git lfs pull"
                   : strstr(path, ".safetensors")  ? "; to import a checkpoint, name its folder"
                                                   : "");
}

mw_status mw_gguf_check(const char *path, mw_error *error) {
    MW_TRY(check_magic(path, error));
    struct gguf_context *gguf = gguf_init_from_file(path, (struct gguf_init_params){true, NULL});
    if (!gguf)
        return mw_fail(error, MW_ERROR_FORMAT,
                       "%s is cut short or damaged: its header cannot be read", path);
    int64_t last = gguf_get_n_tensors(gguf) - 1, size = mw_file_size(path);
    size_t end = last < 0 ? 0
                          : gguf_get_data_offset(gguf) + gguf_get_tensor_offset(gguf, last) +
                                gguf_get_tensor_size(gguf, last);
    gguf_free(gguf);
    if ((size_t)size < end)
        return mw_fail(error, MW_ERROR_FORMAT,
                       "%s is cut short: it has %lld of %zu bytes; delete it and fetch it again",
                       path, (long long)size, end);
    return MW_OK;
}

/* libllama tells why a load failed only in its global log, so the usual causes are found here. */
static mw_status explain_failure(const char *path, mw_error *error) {
    MW_TRY(mw_gguf_check(path, error));
    struct gguf_context *gguf = gguf_init_from_file(path, (struct gguf_init_params){true, NULL});
    MW_ALLOCATED(gguf, error);
    int64_t key = gguf_find_key(gguf, "general.architecture");
    bool named = key >= 0 && gguf_get_kv_type(gguf, key) == GGUF_TYPE_STRING;
    if (gguf_get_n_tensors(gguf) == 0)
        mw_describe(error, MW_ERROR_FORMAT, "%s holds no weights", path);
    else
        mw_describe(error, MW_ERROR_FORMAT,
                    "llama.cpp cannot load %s: its architecture '%.40s' or its tokenizer is "
                    "unknown, a part is "
                    "missing, or memory is short (llama.cpp's log, shown by --verbose, says which)",
                    path, named ? gguf_get_val_str(gguf, key) : "");
    gguf_free(gguf);
    return MW_ERROR_FORMAT;
}

mw_status mw_gguf_open(const char *path, bool vocab_only, mw_gguf_model *model, mw_error *error) {
    MW_TRY(check_magic(path, error));
    if (!ggml_backend_dev_count())
        return mw_fail(error, MW_ERROR_ENGINE, "llama.cpp found no back end beside its libraries");
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = vocab_only;
    model->model = llama_model_load_from_file(path, params);
    if (!model->model)
        return explain_failure(path, error);
    model->tokens = llama_model_get_vocab(model->model);
    enum llama_vocab_type type = llama_vocab_type(model->tokens);
    if (type == LLAMA_VOCAB_TYPE_NONE || type == LLAMA_VOCAB_TYPE_WPM ||
        llama_model_has_encoder(model->model) || !llama_model_has_decoder(model->model) ||
        llama_model_is_diffusion(model->model))
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "%s is not a model that writes text left to right", path);
    return mw_gguf_make_vocab(model, error);
}

void mw_gguf_close(mw_gguf_model *model) {
    mw_vocab_free(model->vocab);
    llama_model_free(model->model);
}
