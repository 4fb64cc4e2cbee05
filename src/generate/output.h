/* A completion's text as its caller sees it: only what can no longer change is released. */
#ifndef MW_OUTPUT_H
#define MW_OUTPUT_H

#include "rules/sequence.h"

typedef struct {
    bool (*on_text)(void *user, const mw_chunk *chunk);
    void *user;
    bool cuts_when_unsure; /* so only whole words are released, as a cut may yet come */

    char cut[3]; /* the prompt's unfinished character */
    size_t cut_length;
} mw_output;

mw_status mw_output_begin(mw_output *output, const mw_sequence *s);
/* Adds a step and its bytes. The sequence owns the step's alternatives from now on. */
bool mw_output_add(mw_sequence *s, mw_step step, const mw_addition *addition);
/* Takes back the last step, and whatever part of a word is then left at the end. */
void mw_output_cut_at_word(mw_sequence *s);
/* Call only at a checkpoint. Returns false if the caller wants no more. */
bool mw_output_stream(const mw_output *output, mw_sequence *s);
/* Releases the rest, or with `flush` false drops it. */
void mw_output_finish(const mw_output *output, mw_sequence *s, bool flush);

#endif
