/* Loads a GGUF file through libllama. */
#ifndef MW_GGUF_OPEN_H
#define MW_GGUF_OPEN_H

#include "engine/llama/gguf_model.h"

/* Sets up libllama's log and back ends, which belong to the whole process. */
void mw_llama_set_up(bool keep_log);
/* With the precision MW_VOCAB_ONLY, it loads no weights. `model` must not move afterwards. The
 * caller closes it either way. */
mw_status mw_gguf_open(const char *path, const mw_model_options *options, mw_gguf_model *model,
                       mw_error *error);
void mw_gguf_close(mw_gguf_model *model);
/* For llama_log_set. */
void mw_llama_say_nothing(enum ggml_log_level level, const char *text, void *user);

#endif
