/* Sorts the free part of a reply into thought, content and markup as it comes, and sees where a
 * call opens.
 *
 * The chat library's parser says what is text. It reads all of its input each time, so text that
 * has been passed on is taken out of that, and a long reply costs no more for each byte. */
#ifndef MW_SORTER_H
#define MW_SORTER_H

#include "chat/chat.h"
#include "chat/states.h"

/* Where the reply can go on under a grammar. */
typedef struct {
    mw_form_states states;
    size_t length; /* of the reply up to there */
} mw_handover;

typedef struct {
    /* The caller's. */
    const mw_chat *chat;
    unsigned goal; /* the hole that must follow the thought; 0 if the answer is free */

    mw_bytes thought, content;
    mw_handover handover;

    mw_bytes input;        /* the parser's */
    size_t passed;         /* the bytes of that which have been sorted; the others are held */
    size_t of_prompt;      /* the first of those held, which are no part of the reply */
    size_t length;         /* of the reply */
    mw_form_states states; /* after the markup that has been passed */
    bool is_in_thought, is_after_marker;
} mw_sorter;

typedef enum {
    MW_SORTED,
    MW_OPENS_CALL,
    MW_BEGINS_ANSWER, /* where there is a goal */
    MW_SORTER_FAILED  /* for want of memory */
} mw_sorting;

bool mw_sorter_begin(mw_sorter *s);
mw_sorting mw_sort_byte(mw_sorter *s, char byte);
/* The reply's last bytes, of which it cannot tell yet what they are. */
mw_text mw_held_text(const mw_sorter *s);
void mw_drop_held_text(mw_sorter *s);
/* Passes those on as text, unless they are markup. False if memory is short. */
bool mw_sorter_end(mw_sorter *s);
void mw_sorter_release(mw_sorter *s);

#endif
