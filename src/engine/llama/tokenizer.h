/* libllama's tokenizer, with the steps around it that it lacks or does in its own way: finding
 * markers, composing accents, and the space before a text. */
#ifndef MW_LLAMA_TOKENIZER_H
#define MW_LLAMA_TOKENIZER_H

#include "engine/llama/nothrow.h"
#include "text/matcher.h"

/* A token that is found by its whole name, before the rest of the text is tokenized. */
typedef struct {
    mw_token id;
    bool control;                   /* it is found only where names are read */
    bool structural;                /* it lays out a chat, so a message must not write it */
    bool strips_left, strips_right; /* the whitespace beside it */
} mw_marker;

typedef enum {
    MW_SPACE_BY_LLAMA, /* if at all: before the text and after each marker, whatever follows */
    MW_SPACE_FIRST,    /* before the text, unless it starts with one */
    MW_SPACE_EACH      /* and likewise after each marker */
} mw_space_rule;

typedef struct mw_llama_tokenizer {
    const struct llama_vocab *tokens;
    MW_ARRAY(mw_marker) markers;
    mw_matcher names; /* string i is the name of marker i */
    mw_space_rule space;
    bool composes;    /* to Unicode's NFC */
    bool splits_runs; /* see safe_length */
} mw_llama_tokenizer;

/* The marker with the longest name that the text starts with, or NULL. */
const mw_marker *mw_marker_at(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                              bool controls, size_t *name_length);

/* Appends the tokens of valid UTF-8, or returns false. `quoted` may be NULL. Otherwise it flags
 * bytes that must stay text: no control or structural marker is read across one. */
bool mw_llama_tokenize(const mw_llama_tokenizer *tokenizer, const char *text, size_t length,
                       bool controls, const bool *quoted, mw_tokens *ids);

#endif
