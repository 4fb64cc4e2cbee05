/* A conversation as a prompt, in which only the template can write markers. */
#ifndef MW_CHAT_PROMPT_H
#define MW_CHAT_PROMPT_H

#include "chat/templates.h"

typedef struct {
    const mw_ready_template *template;
    json_t *variables; /* as the template got them */
    mw_bytes prefill;
    mw_bytes rendered; /* the template's text, through the prefill */
    mw_tokens ids;     /* its start, which is taken as given */
    mw_bytes text;     /* and its end, which is conditioned on */
} mw_chat_prompt;

/* `variables` are the template's, and hold `messages`. The caller releases the prompt either way.
 */
mw_status mw_chat_prompt_build(mw_templates *templates, const json_t *variables, mw_text prefill,
                               mw_chat_prompt *prompt, mw_error *error);
void mw_chat_prompt_release(mw_chat_prompt *prompt);

#endif
