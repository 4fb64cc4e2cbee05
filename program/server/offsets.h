/* OpenAI's text_offset: where each token starts, in characters of the text that is returned. A byte
 * that is not UTF-8 is returned as U+FFFD, and so counts as one character. */
#ifndef MW_SERVER_OFFSETS_H
#define MW_SERVER_OFFSETS_H

#include "exchange.h"

/* The character of the text that holds byte `at`. The cursor only moves forward. */
size_t character_at(text_cursor *cursor, mw_text text, size_t at);

/* A prompt as `echo` returns it, and the bytes of it that each of its tokens stands for. */
typedef struct {
    mw_bytes text;
    MW_ARRAY(mw_range) tokens;
    size_t first; /* 1 if the prompt starts with a BOS that we added */
} echoed_prompt;

bool echo_prompt(const mw_vocab *vocab, const api_call *call, const mw_result *result,
                 echoed_prompt *echo);
void echo_release(echoed_prompt *echo);

#endif
