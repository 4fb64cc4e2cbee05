/* What our own faces may ask of a model, beyond <midword/midword.h>. */
#ifndef MW_EXTRAS_H
#define MW_EXTRAS_H

#include "chat/reply.h"
#include "midword/midword.h"

/* mw_chat_prompt_build, with this model. */
mw_status mw_chat_lay_out(const mw_model *model, json_t *variables, mw_text prefill,
                          mw_chat_prompt *prompt, mw_error *error);

/* mw_model_fim, which with `as_served` keeps to llama-server's layout. */
mw_status mw_fim_ids(const mw_model *model, const mw_fim *given, bool as_served, mw_tokens *ids,
                     mw_error *error);

typedef struct {
    const char *text; /* how the engine runs, if that could be otherwise; or NULL */
    bool warns;       /* it is not what was asked for, or is much slower */
} mw_engine_note;
mw_engine_note mw_model_engine_note(const mw_model *model);

/* The weights that a pass multiplies, and those of them that our kernels do. Both are 0 where
 * ggml has the model to itself. */
typedef struct {
    size_t all, ours;
} mw_pass_bytes;
mw_pass_bytes mw_model_pass_bytes(const mw_model *model);

/* The set of our kernels that a model would run on here, or "ggml". */
const char *mw_usual_kernels(void);

/* Whether the engine would take a completion under these settings. */
bool mw_model_accepts(const mw_model *model, const mw_settings *settings);

#endif
