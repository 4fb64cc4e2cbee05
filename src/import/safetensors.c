#include "import/safetensors.h"

#include <fcntl.h>
#include <unistd.h>

#include "hub/json_file.h"
#include "hub/shards.h"
#include "sample/logits.h"

enum {
    MAX_HEADER_BYTES = 32 << 20,
    MAX_DIMENSION = 1 << 24
};

typedef struct {
    const char *folder;
    mw_checkpoint_files *files;
    mw_error *error;
    mw_path path;
    int file;
    uint64_t data_start, data_size;
} reading;

static size_t type_size(mw_dtype type) {
    return (const size_t[]){[MW_F32] = 4, [MW_F64] = 8, [MW_F16] = 2, [MW_BF16] = 2}[type];
}

static bool read_fully(int file, void *into, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, (char *)into + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static bool parse_layout(const json_t *entry, mw_tensor *tensor) {
    static const char types[][5] = {
        [MW_F32] = "F32", [MW_F64] = "F64", [MW_F16] = "F16", [MW_BF16] = "BF16"};
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    const json_t *shape = json_object_get(entry, "shape");
    size_t rank = json_array_size(shape), known = 0;
    while (type && known < MW_COUNT(types) && strcmp(type, types[known]) != 0)
        known++;
    if (!type || known == MW_COUNT(types) || rank < 1 || rank > 2)
        return false;
    json_int_t rows = rank == 2 ? json_integer_value(json_array_get(shape, 0)) : 1;
    json_int_t columns = json_integer_value(json_array_get(shape, rank - 1));
    tensor->type = (mw_dtype)known;
    tensor->rows = (size_t)rows;
    tensor->columns = (size_t)columns;
    return rows > 0 && rows <= MAX_DIMENSION && columns > 0 && columns <= MAX_DIMENSION;
}

static mw_status add_tensor(reading *r, const char *name, const json_t *entry) {
    const json_t *offsets = json_object_get(entry, "data_offsets");
    json_int_t begin = json_integer_value(json_array_get(offsets, 0));
    json_int_t end = json_integer_value(json_array_get(offsets, 1));
    mw_tensor tensor = {.file = r->file, .offset = r->data_start + (uint64_t)begin};
    tensor.readable = parse_layout(entry, &tensor);
    if (strlen(name) >= sizeof tensor.name || begin < 0 || end < begin ||
        (tensor.readable && (uint64_t)(end - begin) !=
                                (uint64_t)tensor.rows * tensor.columns * type_size(tensor.type)))
        return mw_fail(r->error, MW_ERROR_FORMAT, "%s: the entry for %.100s is damaged",
                       r->path.text, name);
    if ((uint64_t)end > r->data_size)
        return mw_fail(r->error, MW_ERROR_FORMAT, "%s is cut short: %s ends past the file's end",
                       r->path.text, name);
    memcpy(tensor.name, name, strlen(name) + 1);
    MW_ALLOCATED(MW_PUSH(&r->files->tensors, tensor), r->error);
    return MW_OK;
}

static mw_status add_tensors(reading *r, json_t *header) {
    const char *name;
    json_t *entry;
    if (!json_is_object(header))
        return mw_fail(r->error, MW_ERROR_FORMAT, "%s has a damaged safetensors header",
                       r->path.text);
    json_object_foreach (header, name, entry) {
        if (strcmp(name, "__metadata__") != 0)
            MW_TRY(add_tensor(r, name, entry));
    }
    return MW_OK;
}

static mw_status read_header(reading *r) {
    unsigned char prefix[8];
    uint64_t size = (uint64_t)MW_MAX(mw_file_size(r->path.text), 0), length = 0;
    bool present = read_fully(r->file, prefix, sizeof prefix, 0);
    for (size_t i = sizeof prefix; present && i-- > 0;)
        length = length << 8 | prefix[i];
    if (!present || length > MAX_HEADER_BYTES)
        return mw_fail(r->error, MW_ERROR_FORMAT, "%s is not a safetensors file%s", r->path.text,
                       present && !memcmp(prefix, "version ", 8)
                           ? " but a Git LFS pointer; run git lfs pull"
                           : "");
    mw_bytes *text = &r->files->buffer;
    r->data_start = sizeof prefix + length;
    MW_ALLOCATED(r->data_start > size || MW_RESERVE(text, length), r->error);
    if (r->data_start > size || !read_fully(r->file, text->at, length, sizeof prefix))
        return mw_fail(r->error, MW_ERROR_FORMAT, "%s is cut short inside its header",
                       r->path.text);
    r->data_size = size - r->data_start;
    json_t *header = json_loadb(text->at, length, 0, NULL);
    mw_status status = add_tensors(r, header);
    json_decref(header);
    return status;
}

static mw_status open_shard(void *context, const char *name) {
    reading *r = context;
    MW_TRY(mw_path_format(&r->path, r->error, "%s/%s", r->folder, name));
    MW_ALLOCATED(MW_RESERVE(&r->files->files, r->files->files.count + 1), r->error);
    r->file = open(r->path.text, O_RDONLY | O_CLOEXEC);
    if (r->file < 0)
        return mw_file_failure(r->error, "read", r->path.text);
    r->files->files.at[r->files->files.count++] = r->file;
    return read_header(r);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

mw_status mw_safetensors_open(const char *folder, mw_checkpoint_files *files, mw_error *error) {
    reading r = {.folder = folder, .files = files, .error = error};
    MW_ALLOCATED(MW_RESERVE(&files->tensors, 1), error);
    MW_TRY(mw_each_shard(folder, open_shard, &r, error));
    qsort(files->tensors.at, files->tensors.count, sizeof(mw_tensor), compare_names);
    return MW_OK;
}

void mw_safetensors_close(mw_checkpoint_files *files) {
    for (size_t i = 0; i < files->files.count; i++)
        close(files->files.at[i]);
    free(files->files.at);
    free(files->tensors.at);
    free(files->buffer.at);
}

mw_tensor *mw_safetensors_find(const mw_checkpoint_files *files, const char *name) {
    return bsearch(name, files->tensors.at, files->tensors.count, sizeof(mw_tensor), compare_names);
}

mw_status mw_safetensors_read(mw_checkpoint_files *files, const mw_tensor *tensor, size_t first,
                              size_t count, float *values, mw_error *error) {
    size_t size = type_size(tensor->type);
    MW_ALLOCATED(MW_RESERVE(&files->buffer, count * size), error);
    if (!read_fully(tensor->file, files->buffer.at, count * size, tensor->offset + first * size))
        return mw_fail(error, MW_ERROR_IO, "cannot read the tensor %s", tensor->name);
    mw_logits floats = {.count = count};
    floats.data = values;
    mw_logits_fill(floats, (mw_row){files->buffer.at, tensor->type, 1});
    return MW_OK;
}

mw_status mw_safetensors_differ(mw_checkpoint_files *files, const mw_tensor *a, const mw_tensor *b,
                                bool *differ, mw_error *error) {
    float left[2048], right[MW_COUNT(left)];
    size_t total = a->rows * a->columns;
    *differ = !b->readable || a->rows != b->rows || a->columns != b->columns;
    for (size_t at = 0; at < total && !*differ; at += MW_COUNT(left)) {
        size_t count = MW_MIN(total - at, MW_COUNT(left));
        MW_TRY(mw_safetensors_read(files, a, at, count, left, error));
        MW_TRY(mw_safetensors_read(files, b, at, count, right, error));
        for (size_t i = 0; i < count; i++)
            *differ |= left[i] != right[i];
    }
    return MW_OK;
}
