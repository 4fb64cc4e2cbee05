/* A completion's text: finds stops and bans in it, and releases what can no longer change. */
#ifndef MW_OUTPUT_H
#define MW_OUTPUT_H

#include "prefix/chain.h"

/* A place to return to. */
typedef struct {
    size_t text, steps;
    uint32_t stop_state, ban_state;
} mw_mark;

typedef struct {
    mw_bytes text;
    mw_steps steps;
    mw_matcher stops, bans;
    uint32_t stop_state, ban_state;
    bool by_words; /* release whole words only, as the text may yet be cut at a word */
    bool (*on_text)(void *user, const mw_chunk *chunk);
    void *user;
    mw_result *result; /* shows what has been released */
} mw_output;

typedef enum {
    MW_TEXT_FINE,
    MW_TEXT_BANNED,
    MW_TEXT_STOPPED
} mw_text_event;

/* Reads the prompt's end too, since a ban may begin there. */
bool mw_output_begin(mw_output *output, const mw_inquiry *inquiry, const mw_prompt *prompt);
void mw_output_release(mw_output *output);

/* Adds a step and its bytes, up to a stop string. It owns the step's alternatives from now on. */
bool mw_output_add(mw_output *output, mw_step step, const char *bytes, mw_text_event *event);
/* Takes back the last step, and whatever part of a word is then left at the end. */
void mw_output_cut_at_word(mw_output *output);

mw_mark mw_output_mark(const mw_output *output);
void mw_output_rewind(mw_output *output, mw_mark mark);

/* Call only where no rewind will go further back. Returns false if the caller wants no more. */
bool mw_output_stream(mw_output *output);
/* Releases the rest, or with `flush` false drops it. */
void mw_output_finish(mw_output *output, bool flush);

#endif
