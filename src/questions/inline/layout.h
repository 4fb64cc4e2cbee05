/* What the model is shown of an editor's file. */
#ifndef MW_LAYOUT_H
#define MW_LAYOUT_H

#include "search/prompt.h"

/* Makes the prompt from the request's text, suffix and snippets. */
mw_status mw_inline_prompt(const mw_work *work, const mw_request *request, mw_prompt *prompt);

#endif
