/* What OpenAI's two completion routes share. */
#ifndef MW_OPENAI_H
#define MW_OPENAI_H

#include "protocols.h"
#include "replies.h"

mw_status openai_read_sampling(exchange *x);
/* A choice's index, and its reason and our own fields if it is `last`. */
json_t *openai_choice(const sample *s, size_t index, bool last);
/* Takes the choices. */
json_t *openai_envelope(const exchange *x, json_t *choices, bool with_usage);
void openai_end_stream(exchange *x);

#endif
