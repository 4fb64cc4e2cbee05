/* What one reply holds. Its faces only read the first part. */
#ifndef MW_REPLY_STATE_H
#define MW_REPLY_STATE_H

#include "chat/sorter.h"
#include "recognizers/notation.h"
#include "recognizers/reader.h"

/* Each but the first and the last is a completion of its own. */
typedef enum {
    MW_STAGE_START,
    MW_STAGE_TEXT,   /* free, and sorted as it comes */
    MW_STAGE_ANSWER, /* all content, under the request's rule if it has one */
    MW_STAGE_MARKUP, /* up to a hole of the form */
    MW_STAGE_NAME,
    MW_STAGE_ARGUMENTS, /* all of a call's, or else one of these for each: */
    MW_STAGE_KEY,
    MW_STAGE_STRING,
    MW_STAGE_VALUE,
    MW_STAGE_END
} mw_stage;

typedef struct {
    const mw_tool *tool;
    mw_bytes arguments; /* JSON */
    bool is_whole;
} mw_call;

/* How far a stage of markup has come. */
typedef struct {
    unsigned goals;
    mw_form_states states;
    size_t blanks;    /* that its text ends in */
    bool has_arrived; /* at a goal, which the model may yet go past to reach another: */
    mw_handover arrival;
} mw_markup;

typedef struct {
    mw_sorter sorter;        /* its `thought` and `content` only grow */
    MW_ARRAY(mw_call) calls; /* and so do these */
    mw_plan *plan;           /* of the stage to run; NULL once the reply has ended */
    uint64_t sample;         /* to run it as */
    /* As of one completion, once the reply has ended. Its text is all that the model wrote. */
    mw_result result;

    const mw_chat *chat;
    uint64_t number;
    mw_stage stage;
    size_t stages;
    mw_settings settings; /* the stage's */
    mw_asker asker;
    mw_error *error;
    mw_bytes text;
    mw_steps steps, prompt_steps;
    size_t stage_begin; /* in the text */
    size_t free_steps;  /* of the first stage, if that was free text */
    bool has_stopped_stage, is_short_of_memory;
    mw_sorting sorting;
    mw_strings bans; /* the openings of calls that were not allowed */
    mw_markup markup;

    /* Of the last call. */
    mw_form_states states; /* at the hole that is being filled */
    mw_notation_state notation;
    mw_bytes key;
    mw_plan *schema;  /* only for its recognizer, */
    mw_reader reader; /* which says what may follow the arguments so far */
} mw_reply;

#endif
