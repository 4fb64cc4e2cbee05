/* A GGUF file loaded by libllama, and its tokenizer. */
#ifndef MW_GGUF_MODEL_H
#define MW_GGUF_MODEL_H

#include "base/base.h"
#include "engine/guard.h"

typedef struct {
    struct llama_model *model;
    const struct llama_vocab *tokens;
    bool splits_runs;
    mw_vocab *vocab;
} mw_gguf_model;

/* Sets up libllama's log and back ends, which belong to the whole process. */
void mw_llama_set_up(bool keep_log);
/* Names what is wrong with a file that is not a whole GGUF. */
mw_status mw_gguf_check(const char *path, mw_error *error);
/* `model` must not move afterwards. The caller closes it either way. */
mw_status mw_gguf_open(const char *path, bool vocab_only, mw_gguf_model *model, mw_error *error);
void mw_gguf_close(mw_gguf_model *model);
mw_status mw_gguf_make_vocab(mw_gguf_model *model, mw_error *error);

#endif
