/* What the routes speak. */
#ifndef MW_PROTOCOLS_H
#define MW_PROTOCOLS_H

#include "exchange.h"

extern const protocol OPENAI_COMPLETIONS, OPENAI_CHAT, OPENAI_MODELS, OPENAI_MODEL, APPLY_TEMPLATE;
extern const protocol LLAMA_COMPLETION, LLAMA_INFILL;
extern const protocol TOKENIZE, DETOKENIZE, TOKENIZER_INFO, PROPS, HEALTH;
extern const protocol OUR_QUESTION;

extern const char NO_FIM_NOTE[];

/* Pages that are not JSON; free them. */
char *metrics_text(server *s);
char *openapi_text(server *s);

#endif
