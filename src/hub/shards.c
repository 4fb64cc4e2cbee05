#include "hub/shards.h"

#include "hub/json_file.h"

enum {
    MAX_SHARDS = 1024
};

static mw_status list_shards(const char *folder, json_t *map, json_t *shards, mw_error *error) {
    const char *tensor;
    json_t *value;
    json_object_foreach (map, tensor, value) {
        const char *name = json_string_value(value);
        if (!name || !*name || *name == '.' || strchr(name, '/') ||
            json_object_size(shards) > MAX_SHARDS)
            return mw_fail(error, MW_ERROR_FORMAT, "%s: the index names a bad shard for %s", folder,
                           tensor);
        MW_ALLOCATED(json_object_set_new(shards, name, json_null()) == 0, error);
    }
    if (!json_object_size(shards))
        return mw_fail(error, MW_ERROR_FORMAT,
                       "%s has no safetensors weights; convert it with llama.cpp's "
                       "convert_hf_to_gguf.py, or name a GGUF",
                       folder);
    return MW_OK;
}

mw_status mw_each_shard(const char *folder, mw_status (*visit)(void *context, const char *name),
                        void *context, mw_error *error) {
    mw_path single;
    MW_TRY(mw_path_format(&single, error, "%s/model.safetensors", folder));
    if (mw_file_size(single.text) >= 0)
        return visit(context, "model.safetensors");
    json_t *index, *value;
    MW_TRY(mw_read_json(folder, "model.safetensors.index.json", false, &index, error));
    json_t *shards = json_object();
    mw_status status = list_shards(folder, json_object_get(index, "weight_map"), shards, error);
    const char *name;
    json_object_foreach (shards, name, value) {
        if (status == MW_OK)
            status = visit(context, name);
    }
    json_decref(shards);
    json_decref(index);
    return status;
}
