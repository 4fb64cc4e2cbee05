/* A prompt as a trunk of tokens and a tail of bytes. */
#ifndef MW_PROMPT_H
#define MW_PROMPT_H

#include "prefix/inquiry.h"
#include "prefix/trunk.h"

typedef struct {
    mw_tokens ids; /* the trunk, and then the tokenizer's own path through the tail */
    size_t trunk;
    mw_bytes tail;
    mw_witnesses witnesses;
    unsigned notes;
} mw_prompt;

/* Refuses, without tokenizing it, a text that cannot fit whatever its tokens are. */
mw_status mw_prompt_check_length(const mw_inquiry *inquiry, const char *text, size_t length);
mw_status mw_prompt_split(const mw_inquiry *inquiry, const mw_token *ids, size_t id_count,
                          const char *text, size_t length, mw_prompt *prompt);
/* Puts BOS first, unless it is there. */
mw_status mw_prompt_start_with_bos(const mw_inquiry *inquiry, mw_prompt *prompt);
/* Fails if the prompt is longer than the context, or truncates it if the settings allow, so that
 * `room` more tokens fit. */
mw_status mw_prompt_fit(const mw_inquiry *inquiry, mw_prompt *prompt, size_t room);
/* The tokens that truncation takes out of a path. Their number changes in large steps as the path
 * grows, so that caches survive most keys. */
mw_range mw_truncated_part(const mw_inquiry *inquiry, const mw_token *ids, size_t length);
void mw_prompt_release(mw_prompt *prompt);
/* How many bytes truncation may drop without tokenizing them. It too moves in large steps. */
size_t mw_far_start(const mw_inquiry *inquiry, const char *text, size_t length);

#endif
