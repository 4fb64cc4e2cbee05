/* A prompt as a trunk of tokens and a tail of bytes. */
#ifndef MW_PROMPT_H
#define MW_PROMPT_H

#include "search/trunk.h"

typedef struct {
    mw_tokens ids; /* the trunk, and then the tokenizer's own path through the tail */
    size_t trunk;
    mw_bytes tail;
    mw_witnesses witnesses;
    unsigned notes;
    bool added_bos; /* that the caller did not give */
} mw_prompt;

/* Splits the request's prompt, and fits it to the context with `room` for an answer. */
mw_status mw_prompt_read(const mw_work *work, const mw_request *request, size_t room,
                         mw_prompt *prompt);
void mw_prompt_release(mw_prompt *prompt);
/* Splits text that a rule has put after a path. It is not fitted. */
mw_status mw_prompt_continue(const mw_work *work, const mw_tokens *path, mw_text text,
                             mw_prompt *prompt);
/* Appends the prompt's last bytes, as far back as this many tokens of its trunk. */
bool mw_prompt_spell_end(const mw_vocab *vocab, const mw_prompt *prompt, size_t tokens,
                         mw_bytes *end);

/* Its steps, for a question that needs the prompt before it is fitted. */
mw_status mw_prompt_split(const mw_work *work, const mw_token *ids, size_t id_count,
                          const char *text, size_t length, mw_prompt *prompt);
/* Puts BOS first, unless it is there. */
mw_status mw_prompt_start_with_bos(const mw_work *work, mw_prompt *prompt);
/* Fails if the prompt is longer than the context, or truncates it if the settings allow, so that
 * `room` more tokens fit, or a quarter of the context if that is less. */
mw_status mw_prompt_fit(const mw_work *work, mw_prompt *prompt, size_t room);

#endif
