/* What a GGUF file says of its tokens, as the core's vocabulary. */
#ifndef MW_GGUF_VOCAB_H
#define MW_GGUF_VOCAB_H

#include "engine/llama/gguf_model.h"

mw_status mw_gguf_make_vocab(mw_gguf_model *model, const struct gguf_context *header,
                             mw_error *error);

#endif
