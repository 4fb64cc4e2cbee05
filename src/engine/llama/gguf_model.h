/* A GGUF file loaded by libllama, and its tokenizer. */
#ifndef MW_GGUF_MODEL_H
#define MW_GGUF_MODEL_H

#include <gguf.h>

#include "engine/llama/devices.h"
#include "engine/llama/mapped_files.h"
#include "engine/llama/packing.h"
#include "engine/llama/tokenizer.h"

typedef struct mw_gguf_model {
    mw_mapped_files files;
    struct llama_model *model;
    const struct llama_vocab *tokens;
    mw_llama_tokenizer tokenizer;
    mw_vocab *vocab;
    const mw_cpu_kernels *kernels; /* that it was loaded for; NULL for ggml's */
    mw_packing_scope packing;
    char *given_template;
    mw_token template_bos; /* what a template gets as bos_token */
} mw_gguf_model;

/* NULL if it has none. */
static inline const char *mw_gguf_chat_template(const mw_gguf_model *model) {
    return model->given_template ? model->given_template
                                 : llama_model_chat_template(model->model, NULL);
}

#endif
