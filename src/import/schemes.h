/* The kinds of tokenizer.json that llama.cpp can follow exactly. */
#ifndef MW_SCHEMES_H
#define MW_SCHEMES_H

#include <jansson.h>

#include "base/base.h"

typedef struct {
    /* What tokenizer.json must have: each key of these patterns with that value. Null stands for
     * anything unset, 1 for true, and true for true or absent. */
    const char *normalizer, *pre_tokenizer, *model;
    /* What it is to llama.cpp. Without a splitter, it is SentencePiece's kind. */
    const char *splitter;
    bool composes, adds_space;
    const char *space_scheme;
} mw_scheme;

/* NULL if the file is of no known kind. */
const mw_scheme *mw_find_scheme(const json_t *tokenizer);

/* SentencePiece merges any two neighbours that spell a token, best score first; BPE merges listed
 * pairs, in order. They agree if a token's score is minus the rank of the merge by which BPE makes
 * it. `ranks` maps "left right" to that. False if BPE stops one merge short of the token, which
 * SentencePiece would not. */
bool mw_score_by_merges(const char *token, const json_t *ranks, float *score);

#endif
