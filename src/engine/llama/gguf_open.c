#include "engine/llama/gguf_open.h"

#include <dlfcn.h>

#include "engine/llama/gguf_vocab.h"
#include "import/gguf_file.h"
#include "import/import.h"

void mw_llama_say_nothing(enum ggml_log_level level, const char *text, void *user) {
    (void)level, (void)text, (void)user;
}

/* A portable build keeps its back ends beside libggml, and Homebrew's in libexec. The default
 * search would also load code from the working directory. */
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
    mw_path libexec;
    if (!ggml_backend_dev_count() &&
        mw_path_format(&libexec, NULL, "%s/../libexec", folder.text) == MW_OK)
        ggml_backend_load_all_from_path(libexec.text);
}

void mw_llama_set_up(bool keep_log) {
    if (!keep_log)
        llama_log_set(mw_llama_say_nothing, NULL);
    load_backends();
    if (ggml_backend_dev_count())
        llama_backend_init();
}

/* libllama tells why a load failed only in its global log, so the usual causes are found here. */
static mw_status explain_failure(const char *path, const struct gguf_context *header,
                                 mw_error *error) {
    if (gguf_get_n_tensors(header) == 0)
        return mw_fail(error, MW_ERROR_FORMAT, "%s holds no weights", path);
    return mw_fail(
        error, MW_ERROR_FORMAT,
        "llama.cpp cannot load %s: its architecture '%.40s' or its tokenizer is unknown, "
        "a tensor is missing, or memory is short (llama.cpp's log, shown by --verbose, "
        "says which)",
        path, mw_gguf_text(header, "general.architecture"));
}

/* libllama's SentencePiece does not follow this key. */
static mw_space_rule space_rule(const struct gguf_context *header) {
    const char *scheme = mw_gguf_text(header, "tokenizer.ggml.metaspace.prepend_scheme");
    if (strcmp(mw_gguf_text(header, "tokenizer.ggml.model"), "llama") != 0)
        return MW_SPACE_BY_LLAMA;
    if (!strcmp(scheme, "first"))
        return MW_SPACE_FIRST;
    return strcmp(scheme, "always") != 0 ? MW_SPACE_BY_LLAMA : MW_SPACE_EACH;
}

static struct llama_model *load(const char *path, const mw_model_options *options,
                                const mw_gguf_model *model) {
    const struct llama_model_kv_override no_space[2] = {
        {.tag = LLAMA_KV_OVERRIDE_TYPE_BOOL, .key = "tokenizer.ggml.add_space_prefix"}};
    ggml_backend_dev_t no_devices[1] = {NULL};
    struct llama_model_params params = llama_model_default_params();
    params.vocab_only = options->precision && !strcmp(options->precision, MW_VOCAB_ONLY);
    params.use_extra_bufts = model->packing != MW_PACKS_ALL;
    if (model->tokenizer.space != MW_SPACE_BY_LLAMA)
        params.kv_overrides = no_space;
    if (options->gpu_layers)
        params.n_gpu_layers = (int32_t)MW_MIN(MW_MAX(options->gpu_layers, 0), INT32_MAX);
    if (options->gpu_layers < 0) /* or large batches would still go to a GPU */
        params.devices = no_devices;
    return llama_model_load_from_file(path, params);
}

/* Other things come as GGUF files too. */
static mw_status check_kind(const char *path, const struct gguf_context *header, mw_error *error) {
    static const char *const kinds[][2] = {
        {"adapter", "a LoRA adapter and no model; merge it into its base model first"},
        {"mmproj", "a projector for images and no model; name the model's own file"},
        {"imatrix", "an importance matrix and no model"}};
    for (size_t i = 0; i < MW_COUNT(kinds); i++)
        if (!strcmp(mw_gguf_text(header, "general.type"), kinds[i][0]))
            return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s is %s", path, kinds[i][1]);
    return MW_OK;
}

static mw_status open_with(const char *path, const struct gguf_context *header,
                           const mw_model_options *options, mw_gguf_model *model, mw_error *error) {
    if (!ggml_backend_dev_count())
        return mw_fail(error, MW_ERROR_ENGINE, "llama.cpp found no back end beside its libraries");
    MW_TRY(check_kind(path, header, error));
    if (options->chat_template)
        MW_ALLOCATED(model->given_template = strdup(options->chat_template), error);
    model->tokenizer.space = space_rule(header);
    MW_TRY(mw_choose_kernels(options, &model->kernels, error));
    MW_TRY(mw_watch_mapped_files(&model->files, path, header, error));
    model->packing = model->kernels ? mw_choose_packing(header) : MW_PACKS_NOTHING;
    model->model = load(path, options, model);
    if (!model->model)
        return explain_failure(path, header, error);
    model->tokens = llama_model_get_vocab(model->model);
    enum llama_vocab_type type = llama_vocab_type(model->tokens);
    if (type == LLAMA_VOCAB_TYPE_NONE || type == LLAMA_VOCAB_TYPE_WPM ||
        llama_model_has_encoder(model->model) || !llama_model_has_decoder(model->model) ||
        llama_model_is_diffusion(model->model))
        return mw_fail(error, MW_ERROR_UNSUPPORTED,
                       "%s is not a model that writes text left to right", path);
    return mw_gguf_make_vocab(model, header, error);
}

mw_status mw_gguf_open(const char *path, const mw_model_options *options, mw_gguf_model *model,
                       mw_error *error) {
    struct gguf_context *header;
    MW_TRY(mw_gguf_read_header(path, &header, error));
    mw_status status = open_with(path, header, options, model, error);
    gguf_free(header);
    return status;
}

void mw_gguf_close(mw_gguf_model *model) {
    mw_vocab_free(model->vocab);
    free(model->tokenizer.markers.at);
    free(model->tokenizer.names.at);
    free(model->given_template);
    llama_model_free(model->model);
    mw_release_mapped_files(&model->files);
}
