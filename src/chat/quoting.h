/* Renders a template, and knows which bytes of the text are the caller's and must stay text.
 *
 * The Jinja engine flags such bytes, but loses the flags in some filters. So a marker's name in the
 * caller's strings is also broken by a noncharacter, which is taken out again
 * afterwards. Only a name that the template looks for, such as </think>, has to do without. */
#ifndef MW_QUOTING_H
#define MW_QUOTING_H

#include "chat/template.h"
#include "engine/llama/tokenizer.h"

typedef struct {
    mw_bytes text;
    MW_ARRAY(bool) quoted; /* for each byte */
} mw_rendering;

/* The caller releases the rendering either way. */
mw_status mw_render_quoted(const mw_template *chat, const mw_llama_tokenizer *tokenizer,
                           json_t *given, mw_rendering *rendering, mw_error *error);
void mw_rendering_release(mw_rendering *rendering);

#endif
