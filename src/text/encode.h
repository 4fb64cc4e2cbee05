/* Any bytes to tokens, through the caller's tokenizer. */
#ifndef MW_ENCODE_H
#define MW_ENCODE_H

#include "text/vocab.h"

/* Appends the text's tokens. `flags` are those of mw_tokenize. */
mw_status mw_encode(const mw_vocab *vocab, const char *text, size_t length, unsigned flags,
                    mw_tokens *ids, mw_error *error);
mw_status mw_check_text(const char *text, size_t length, const char *what, mw_error *error);
mw_status mw_probe_leading_space(mw_vocab *vocab, mw_error *error);

#endif
