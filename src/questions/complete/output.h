/* A completion's text: finds stops in it, and releases what can no longer change. */
#ifndef MW_OUTPUT_H
#define MW_OUTPUT_H

#include "rows/chain.h"
#include "search/spellings.h"

/* What all samples of a prompt watch their text for. */
typedef struct {
    mw_matcher stops;
    mw_rules rules;
    mw_spellings spellings; /* of the rules' list */
    char cut[3];            /* the prompt's unfinished character */
    size_t cut_length;
    bool reads_names;      /* control tokens spell their names to the stops */
    bool cuts_when_unsure; /* so only whole words are released, as a cut may yet come */
    bool one_line;         /* nothing after a line's end will be wanted */
} mw_watch;

mw_status mw_watch_build(mw_watch *watch, const mw_workspace *work, const mw_prompt *prompt);
void mw_watch_release(mw_watch *watch);

/* A place to return to. */
typedef struct {
    size_t text, steps;
    uint32_t stop_state;
} mw_mark;

typedef struct {
    mw_bytes text;
    mw_steps steps;
    const mw_vocab *vocab;
    const mw_watch *watch;
    uint32_t stop_state;
    bool (*on_text)(void *user, const mw_chunk *chunk);
    void *user;
    mw_result *result; /* shows what has been released */
} mw_output;

/* What a token would do to the text. */
typedef struct {
    mw_text text; /* what it adds, up to the end of a stop string */
    bool stops;
    size_t kept; /* the text's length afterwards */
    uint32_t stop_state;
} mw_sequel;

mw_sequel mw_output_foresee(const mw_output *output, mw_choice choice, bool ends);

void mw_output_release(mw_output *output);

/* Adds a step and its bytes, up to a stop string. It owns the step's alternatives from now on. */
bool mw_output_add(mw_output *output, mw_step step, mw_sequel sequel);
/* Takes back the last step, and whatever part of a word is then left at the end. */
void mw_output_cut_at_word(mw_output *output);

/* How many of these tokens could be added, and leave the text unfinished. */
size_t mw_output_room(const mw_output *output, const mw_token *ids, size_t count);

mw_mark mw_output_mark(const mw_output *output);
void mw_output_rewind(mw_output *output, mw_mark mark);

/* Call only where no rewind will go further back. Returns false if the caller wants no more. */
bool mw_output_stream(mw_output *output);
/* Releases the rest, or with `flush` false drops it. */
void mw_output_finish(mw_output *output, bool flush);

#endif
