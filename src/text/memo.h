/* Remembers how short texts were tokenized. A key shows the tokenizer dozens of witnesses, and a
 * call to it can cost far more than its few bytes suggest: libllama compiles a regex in each. */
#ifndef MW_MEMO_H
#define MW_MEMO_H

#include <stdatomic.h>

#include "text/vocab.h"

typedef struct mw_memo_entry mw_memo_entry;

typedef struct {
    mw_memo_entry *entries; /* NULL until it is used */
    atomic_bool busy;
} mw_memo;

/* Appends the tokens of a text that follows other text. Any thread may call this: one that finds
 * another at work does without the memo. */
mw_status mw_memo_encode(mw_memo *memo, uint64_t scope, const mw_vocab *vocab, mw_text text,
                         mw_tokens *ids, mw_error *error);
void mw_memo_clear(mw_memo *memo);

#endif
