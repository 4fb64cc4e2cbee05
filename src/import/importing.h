/* What the parts of the importer share. */
#ifndef MW_IMPORTING_H
#define MW_IMPORTING_H

#include "hub/json_file.h"
#include "import/gguf_file.h"
#include "import/safetensors.h"

#define MW_GET_A_GGUF                                                                              \
    "use a GGUF of this model (-m owner/repo-GGUF), or make one with llama.cpp's "                 \
    "convert_hf_to_gguf.py"

/* A tensor of the GGUF file. */
typedef struct {
    char name[GGML_MAX_NAME];
    const mw_tensor *source; /* NULL for `rope_divisors` */
    size_t rows, columns;
    bool transposed;
    size_t head_size; /* if set, each head's two halves are interleaved */
    bool exact;       /* stays f32 at any precision */
    bool by_token;    /* has a row for each token, and suffers most from few bits */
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

/* ---- config.c ---- */

const char *mw_config_text(const json_t *object, const char *key, const char *fallback);
double mw_config_number(const json_t *object, const char *key, double fallback);
/* Whether the value is anything but absent, null, false, zero or empty. */
bool mw_config_is_set(const json_t *object, const char *key);
/* A whole number from 1 to 2^24 in config.json; `fallback` if absent and that is not 0. */
mw_status mw_config_count(const mw_importing *import, const char *key, size_t fallback,
                          size_t *value);
mw_status mw_refuse_import(const mw_importing *import, const char *what, const char *value);

/* ---- architectures.c ---- */

mw_status mw_check_architecture(const mw_importing *import);
/* Sets the architecture's keys, and plans its tensors. */
mw_status mw_import_architecture(mw_importing *import);

/* ---- tokenizer.c ---- */

mw_status mw_import_tokenizer(mw_importing *import);

#endif
