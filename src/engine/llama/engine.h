/* libllama as an engine for the core. */
#ifndef MW_LLAMA_ENGINE_H
#define MW_LLAMA_ENGINE_H

#include "engine/llama/state.h"

/* `llama` must not move afterwards. The caller closes it either way. */
mw_status mw_llama_open(const mw_gguf_model *model, const mw_model_options *options,
                        mw_llama_engine *llama, mw_engine *engine, mw_error *error);
void mw_llama_close(mw_llama_engine *llama);
/* How many of a path's first tokens the engine would not have to compute again. */
size_t mw_llama_count_held(void *llama, uint64_t scope, const mw_token *ids, size_t count);

#endif
