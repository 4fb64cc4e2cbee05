/* Turns a Hugging Face folder into a GGUF file. */
#ifndef MW_IMPORT_H
#define MW_IMPORT_H

#include <gguf.h>

#include "hub/safetensors.h"
#include "midword/midword.h"

/* Part of every import's file name. Raise it when the same checkpoint would give another file. */
enum {
    MW_IMPORTER_VERSION = 1
};

/* Instead of a precision: import the tokenizer alone. */
#define MW_VOCAB_ONLY "vocab"

#define MW_GET_A_GGUF                                                                              \
    "use a GGUF of this model (-m owner/repo-GGUF), or make one with llama.cpp's "                 \
    "convert_hf_to_gguf.py"

typedef struct {
    char name[GGML_MAX_NAME];
    const mw_tensor *source; /* NULL for `rope_divisors` */
    size_t rows, columns;
    bool transposed;
    size_t head_size; /* if set, each head's two halves are interleaved */
    bool exact;       /* stays f32 at any precision */
} mw_planned;

typedef struct {
    const char *folder;
    json_t *config;
    size_t vocab_size;
    struct gguf_context *gguf;
    mw_checkpoint_files files;
    MW_ARRAY(mw_planned) plan;
    float rope_divisors[512];
    mw_error *error;
} mw_importing;

/* A whole number from 1 to 2^24 in config.json; `fallback` if absent and that is not 0. */
mw_status mw_config_count(const mw_importing *import, const char *key, size_t fallback,
                          size_t *value);
mw_status mw_check_architecture(const mw_importing *import);
/* Sets the architecture's keys, and plans its tensors. */
mw_status mw_import_architecture(mw_importing *import);
mw_status mw_import_tokenizer(mw_importing *import);

/* Refuses, from its small files alone, a folder that could not be imported. */
mw_status mw_import_check(const char *folder, mw_error *error);
mw_status mw_import_write(const char *folder, const mw_model_options *options, FILE *file,
                          const char *file_name, mw_error *error);
/* Imports into the cache, unless that was done before. `revision` may be NULL. */
mw_status mw_import(const char *folder, const char *name, const char *revision,
                    const mw_model_options *options, mw_path *path, mw_error *error);

#endif
