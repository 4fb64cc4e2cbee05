#include "import/gguf_file.h"

#include "hub/files.h"

static mw_status check_magic(const char *path, mw_error *error) {
    char magic[8] = "";
    FILE *file = fopen(path, "rb");
    if (!file)
        return mw_file_failure(error, "read", path);
    size_t got = fread(magic, 1, sizeof magic, file);
    fclose(file);
    if (got >= 4 && !memcmp(magic, GGUF_MAGIC, 4))
        return MW_OK;
    const char *hint = "";
    if (!got)
        hint = ": it is empty";
    else if (!memcmp(magic, "version ", 8))
        hint = " but a Git LFS pointer; run git lfs pull";
    else if (strstr(path, ".safetensors"))
        hint = "; to import a checkpoint, name its folder";
    return mw_fail(error, MW_ERROR_FORMAT, "%s is not a GGUF file%s", path, hint);
}

mw_status mw_gguf_read_header(const char *path, struct gguf_context **header, mw_error *error) {
    MW_TRY(check_magic(path, error));
    struct gguf_context *gguf = gguf_init_from_file(path, (struct gguf_init_params){true, NULL});
    if (!gguf)
        return mw_fail(error, MW_ERROR_FORMAT,
                       "%s is cut short or damaged: its header cannot be read", path);
    int64_t last = gguf_get_n_tensors(gguf) - 1, size = mw_file_size(path);
    size_t end = last < 0 ? 0
                          : gguf_get_data_offset(gguf) + gguf_get_tensor_offset(gguf, last) +
                                gguf_get_tensor_size(gguf, last);
    if ((size_t)size >= end) {
        *header = gguf;
        return MW_OK;
    }
    gguf_free(gguf);
    return mw_fail(error, MW_ERROR_FORMAT,
                   "%s is cut short: it has %lld of %zu bytes; delete it and fetch it again", path,
                   (long long)size, end);
}

mw_status mw_gguf_check(const char *path, mw_error *error) {
    struct gguf_context *header;
    MW_TRY(mw_gguf_read_header(path, &header, error));
    gguf_free(header);
    return MW_OK;
}

/* ggml aborts if a value is read as another type than it has. */
static int64_t find_key(const struct gguf_context *header, const char *key, enum gguf_type type) {
    int64_t index = gguf_find_key(header, key);
    return index >= 0 && gguf_get_kv_type(header, index) == type ? index : -1;
}

const char *mw_gguf_text(const struct gguf_context *header, const char *key) {
    int64_t index = find_key(header, key, GGUF_TYPE_STRING);
    return index < 0 ? "" : gguf_get_val_str(header, index);
}

bool mw_gguf_is_on(const struct gguf_context *header, const char *key) {
    int64_t index = find_key(header, key, GGUF_TYPE_BOOL);
    return index >= 0 && gguf_get_val_bool(header, index);
}

const int32_t *mw_gguf_numbers(const struct gguf_context *header, const char *key, size_t *count) {
    int64_t index = find_key(header, key, GGUF_TYPE_ARRAY);
    bool found = index >= 0 && gguf_get_arr_type(header, index) == GGUF_TYPE_INT32;
    *count = found ? gguf_get_arr_n(header, index) : 0;
    return found ? gguf_get_arr_data(header, index) : NULL;
}

int mw_gguf_part_count(const struct gguf_context *header) {
    int64_t key = gguf_find_key(header, "split.count");
    bool is_split = key >= 0 && gguf_get_kv_type(header, key) == GGUF_TYPE_UINT16;
    return is_split ? MW_MAX(gguf_get_val_u16(header, key), 1) : 1;
}
