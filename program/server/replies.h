/* What all protocols share in writing a reply. */
#ifndef MW_SERVER_REPLIES_H
#define MW_SERVER_REPLIES_H

#include "exchange.h"

/* Queues a server-sent event, and takes it. NULL is OpenAI's last. */
void send_event(exchange *x, json_t *event);
/* Appends an event to what is to be written. */
bool append_event(mw_bytes *events, const char *text);

/* Tokens as text, with control tokens by name. */
bool append_names(const mw_vocab *vocab, const mw_token *ids, size_t count, mw_bytes *text);
json_t *spell_tokens(const mw_vocab *vocab, const mw_token *ids, size_t count);
/* Whether the client gets any of this step. */
bool is_shown(const sample *s, const mw_step *step);
/* What a step adds to a sample's text, or an end token's name. */
mw_text step_text(const sample *s, const mw_step *step);
/* The list of tokens that llama-server and OpenAI's chat share. */
json_t *step_logprobs(const sample *s, const mw_step *steps, size_t count);
json_t *logprob_number(double logprob);
/* All that the client gets of a finished sample. */
mw_chunk whole_chunk(const sample *s);
/* Our own fields of a finished sample. */
void add_own_fields(json_t *object, const sample *s);

#endif
