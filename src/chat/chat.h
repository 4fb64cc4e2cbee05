/* A conversation as a prompt, in which only the template can write markers. */
#ifndef MW_CHAT_H
#define MW_CHAT_H

#include <jansson.h>

#include "base/base.h"
#include "midword/midword.h"

typedef struct {
    mw_bytes rendered; /* the template's text, through the prefill */
    mw_tokens ids;     /* its start, which is taken as given */
    mw_bytes text;     /* and its end, which is conditioned on */
    bool guessed;      /* this build has no Jinja, and took a layout that looks like the template */
} mw_chat_prompt;

struct mw_gguf_model;

/* `variables` are the template's, and hold `messages`. The caller releases the prompt either way.
 */
mw_status mw_chat_build(const struct mw_gguf_model *model, json_t *variables, mw_text prefill,
                        mw_chat_prompt *prompt, mw_error *error);
void mw_chat_prompt_release(mw_chat_prompt *prompt);

#endif
