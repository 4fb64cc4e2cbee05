/* Writes the GGUF file a row at a time, so that the model is never in memory. */
#include "import/import.h"

#include <llama.h>
#include <strings.h>

#include "import/importing.h"

typedef struct {
    const char *name;
    enum ggml_type weights, by_token;
    enum llama_ftype file_type;
} precision;

static const precision PRECISIONS[] = {
    {"q8_0", GGML_TYPE_Q8_0, GGML_TYPE_Q8_0, LLAMA_FTYPE_MOSTLY_Q8_0},
    {"q4_0", GGML_TYPE_Q4_0, GGML_TYPE_Q8_0, LLAMA_FTYPE_MOSTLY_Q4_0},
    {MW_MIXED_PRECISION, GGML_TYPE_F16, GGML_TYPE_F16, LLAMA_FTYPE_MOSTLY_F16},
    {"f16", GGML_TYPE_F16, GGML_TYPE_F16, LLAMA_FTYPE_MOSTLY_F16},
    {"f32", GGML_TYPE_F32, GGML_TYPE_F32, LLAMA_FTYPE_ALL_F32}};

static const precision *find_precision(const char *name) {
    for (size_t i = 0; i < MW_COUNT(PRECISIONS); i++)
        if (!strcasecmp(PRECISIONS[i].name, name))
            return &PRECISIONS[i];
    return NULL;
}

const char *mw_precision_named(const char *name) {
    const precision *found = find_precision(name);
    return found ? found->name : NULL;
}

typedef struct {
    mw_importing import;
    const mw_model_options *options;
    const char *source;
    const precision *precision; /* NULL for the tokenizer alone */
    FILE *file;
    const char *file_name;
    MW_ARRAY(float) whole, source_row, row;
    mw_bytes packed;
    uint64_t done, total;
} writing;

static enum ggml_type stored_type(const writing *w, const mw_planned *tensor) {
    if (tensor->exact)
        return GGML_TYPE_F32;
    enum ggml_type type = tensor->by_token ? w->precision->by_token : w->precision->weights;
    return tensor->columns % (size_t)ggml_blck_size(type) ? GGML_TYPE_F16 : type;
}

/* transformers keeps a rotary head's two halves apart; llama.cpp interleaves them. */
static size_t source_index(size_t index, size_t head_size) {
    if (!head_size)
        return index;
    size_t within = index % head_size;
    return index - within + within / 2 + within % 2 * (head_size / 2);
}

static mw_status read_row(writing *w, const mw_planned *tensor, size_t row) {
    mw_importing *import = &w->import;
    size_t columns = tensor->columns;
    if (!tensor->source) {
        memcpy(w->row.at, import->rope_divisors, columns * sizeof(float));
    } else if (tensor->transposed) {
        for (size_t i = 0; i < columns; i++)
            w->row.at[i] = w->whole.at[i * tensor->rows + row];
    } else if (tensor->rows > 1) {
        return mw_safetensors_read(&import->files, tensor->source,
                                   source_index(row, tensor->head_size) * columns, columns,
                                   w->row.at, import->error);
    } else {
        MW_TRY(mw_safetensors_read(&import->files, tensor->source, 0, columns, w->source_row.at,
                                   import->error));
        for (size_t i = 0; i < columns; i++)
            w->row.at[i] = w->source_row.at[source_index(i, tensor->head_size)];
    }
    return MW_OK;
}

static mw_status write_bytes(const writing *w, const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, w->file) != size)
        return mw_file_failure(w->import.error, "write", w->file_name);
    return MW_OK;
}

static mw_status write_row(writing *w, const mw_planned *tensor, size_t row) {
    MW_TRY(read_row(w, tensor, row));
    bool finite = true;
    for (size_t i = 0; i < tensor->columns; i++)
        finite &= isfinite(w->row.at[i]) != 0;
    if (!finite)
        return mw_fail(w->import.error, MW_ERROR_FORMAT,
                       "%s: the tensor for %s holds NaN or infinity", w->import.folder,
                       tensor->name);
    size_t size = ggml_quantize_chunk(stored_type(w, tensor), w->row.at, w->packed.at, 0, 1,
                                      (int64_t)tensor->columns, NULL);
    return write_bytes(w, w->packed.at, size);
}

static mw_status write_tensor(writing *w, const mw_planned *tensor) {
    static const char padding[GGUF_DEFAULT_ALIGNMENT] = {0};
    mw_error *error = w->import.error;
    size_t columns = tensor->columns, count = tensor->rows * columns;
    MW_ALLOCATED(MW_RESERVE(&w->row, columns) && MW_RESERVE(&w->source_row, columns) &&
                     MW_RESERVE(&w->packed, columns * sizeof(float)) &&
                     MW_RESERVE(&w->whole, tensor->transposed ? count : 0),
                 error);
    if (tensor->transposed)
        MW_TRY(mw_safetensors_read(&w->import.files, tensor->source, 0, count, w->whole.at, error));
    for (size_t row = 0; row < tensor->rows; row++)
        MW_TRY(write_row(w, tensor, row));
    size_t size = tensor->rows * ggml_row_size(stored_type(w, tensor), (int64_t)columns);
    MW_TRY(write_bytes(w, padding, GGML_PAD(size, sizeof padding) - size));
    w->done += size;
    if (w->options->progress &&
        !w->options->progress(w->options->user, "importing", w->done, w->total))
        return mw_fail(error, MW_ERROR_CANCELLED, "the import was cancelled");
    return MW_OK;
}

static mw_status describe_tensors(writing *w) {
    size_t count = w->import.plan.count;
    struct ggml_context *context =
        ggml_init((struct ggml_init_params){(count + 1) * ggml_tensor_overhead(), NULL, true});
    MW_ALLOCATED(context, w->import.error);
    for (size_t i = 0; i < count; i++) {
        const mw_planned *planned = &w->import.plan.at[i];
        struct ggml_tensor *tensor = ggml_new_tensor_2d(
            context, stored_type(w, planned), (int64_t)planned->columns, (int64_t)planned->rows);
        gguf_add_tensor(w->import.gguf, ggml_set_name(tensor, planned->name));
        w->total += ggml_nbytes(tensor);
    }
    ggml_free(context);
    return MW_OK;
}

static mw_status plan_weights(writing *w) {
    gguf_set_val_u32(w->import.gguf, "general.file_type", w->precision->file_type);
    gguf_set_val_u32(w->import.gguf, "general.quantization_version", GGML_QNT_VERSION);
    MW_TRY(mw_safetensors_open(w->import.folder, &w->import.files, w->import.error));
    MW_TRY(mw_import_architecture(&w->import));
    return describe_tensors(w);
}

static mw_status read_small_files(mw_importing *import, bool weights) {
    import->gguf = gguf_init_empty();
    gguf_set_val_str(import->gguf, "general.architecture", "llama");
    MW_TRY(mw_read_json(import->folder, "config.json", true, &import->config, import->error));
    if (weights)
        MW_TRY(mw_check_architecture(import));
    MW_TRY(mw_config_count(import, "vocab_size", 0, &import->vocab_size));
    return mw_import_tokenizer(import);
}

static void release(mw_importing *import) {
    json_decref(import->config);
    gguf_free(import->gguf);
    mw_safetensors_close(&import->files);
    free(import->plan.at);
}

mw_status mw_import_check(const char *folder, mw_error *error) {
    mw_importing import = {.folder = folder, .error = error};
    mw_status status = read_small_files(&import, true);
    release(&import);
    return status;
}

static mw_status write_all(writing *w) {
    bool weights = w->precision != NULL;
    MW_TRY(read_small_files(&w->import, weights));
    gguf_set_val_str(w->import.gguf, MW_KEY_SOURCE, w->source);
    if (weights)
        MW_TRY(plan_weights(w));
    size_t size = gguf_get_meta_size(w->import.gguf);
    MW_ALLOCATED(MW_RESERVE(&w->packed, size), w->import.error);
    gguf_get_meta_data(w->import.gguf, w->packed.at);
    MW_TRY(write_bytes(w, w->packed.at, size));
    for (size_t i = 0; i < w->import.plan.count; i++)
        MW_TRY(write_tensor(w, &w->import.plan.at[i]));
    return MW_OK;
}

mw_status mw_import_write(const char *folder, const char *source, const mw_model_options *options,
                          FILE *file, const char *file_name, mw_error *error) {
    writing w = {.import = {.folder = folder, .error = error},
                 .options = options,
                 .source = source,
                 .precision = find_precision(options->precision),
                 .file = file,
                 .file_name = file_name};
    mw_status status = write_all(&w);
    release(&w.import);
    free(w.whole.at);
    free(w.source_row.at);
    free(w.row.at);
    free(w.packed.at);
    return status;
}
