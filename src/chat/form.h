/* The form of a model's reply, as an automaton: its markup, and the holes in that. The chat library
 * works the form out from the template, and the shim lays it out so. */
#ifndef MW_FORM_H
#define MW_FORM_H

#include "midword/core.h"

/* Bits, so that there can be sets of them. */
typedef enum {
    /* Each of these goes on at the next state. */
    MW_FORM_BYTE = 1,
    MW_FORM_ONE_OF = 2,
    MW_FORM_RUN = 4, /* any number of the set's bytes, of which we write at most `most` */
    MW_FORM_BLANKS = 8,
    /* These take no byte. */
    MW_FORM_JUMP = 16,  /* to the target */
    MW_FORM_FORK = 32,  /* to the next state, or ahead to the target */
    MW_FORM_AGAIN = 64, /* to the next state, or back to the target */
    /* Free text, which may be empty. */
    MW_THOUGHT_HOLE = 128,
    MW_CONTENT_HOLE = 256,
    /* The parts of a call. */
    MW_NAME_HOLE = 512,
    MW_ARGUMENTS_HOLE = 1024, /* all of them as one object; or else, for each: */
    MW_KEY_HOLE = 2048,
    MW_STRING_HOLE = 4096, /* without quotes */
    MW_VALUE_HOLE = 8192,  /* as JSON */
    MW_SAME_NAME = 16384,  /* once more */
    MW_SAME_KEY = 32768,
    MW_FORM_END = 65536
} mw_state_kind;

enum {
    MW_MOST_FORM_STATES = 4096
};

typedef struct {
    mw_state_kind kind;
    char byte;
    bool set[128];
    size_t most, target;
    unsigned ahead; /* the holes and the end that markup and free text can lead to from here */
} mw_form_state;

typedef struct {
    const mw_text *at;
    size_t count;
} mw_texts;

typedef struct {
    const mw_form_state *states; /* it starts at the first */
    size_t count;
    mw_text start;    /* the prompt's end, with which the form begins */
    mw_text quote;    /* around the strings of MW_ARGUMENTS_HOLE, if its keys are bare; or empty */
    mw_texts markers; /* such as <tool_call> */
    mw_texts stops;
    bool takes_several_calls;
} mw_form;

#endif
