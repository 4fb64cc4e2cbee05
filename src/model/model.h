#ifndef MW_MODEL_H
#define MW_MODEL_H

#include "engine/llama/engine.h"
#include "engine/llama/gguf_open.h"
#include "engine/vllm/vllm.h"
#include "engine/xgrammar/compiler.h"
#include "model/extras.h"
#include "model/locate.h"

struct mw_model {
    mw_path name;
    mw_location file;
    mw_error note; /* only its message */
    bool note_warns;
    mw_gguf_model gguf;
    mw_llama_engine llama;
    mw_vllm *vllm;
    mw_session *session;
    mw_xgrammar *xgrammar;
    mw_templates *templates;
    mw_model *drafter;
};

/* The caller drops `*parsed` either way. */
mw_status mw_parse_chat(const char *chat, json_t **parsed, mw_error *error);
/* Hands the ids to the caller, or frees them if `status` is a failure. */
mw_status mw_hand_over(mw_status status, mw_tokens *built, mw_token **ids, size_t *count);

#endif
