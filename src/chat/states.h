/* Following a form's markup, and writing the grammar of the markup up to a hole. */
#ifndef MW_CHAT_STATES_H
#define MW_CHAT_STATES_H

#include "base/base.h"
#include "chat/form.h"

enum {
    MW_TAKES_BYTES = MW_FORM_BYTE | MW_FORM_ONE_OF | MW_FORM_RUN | MW_FORM_BLANKS,
    MW_SAID_AGAIN = MW_SAME_NAME | MW_SAME_KEY
};

/* All the states at which a text may stand. Free text is no part of that text. */
typedef struct {
    uint64_t bits[MW_MOST_FORM_STATES / 64];
} mw_form_states;

mw_form_states mw_form_first_states(const mw_form *form);
mw_form_states mw_form_after(const mw_form *form, mw_form_states from, mw_text markup);
/* Once a hole of that kind has been filled. */
mw_form_states mw_form_past(const mw_form *form, mw_form_states from, mw_state_kind hole);
/* Those from which one of the goals can be reached. */
mw_form_states mw_form_toward(const mw_form *form, mw_form_states from, unsigned goals);

/* Both give 0 for no states. */
unsigned mw_kinds_at(const mw_form *form, mw_form_states states);
unsigned mw_kinds_ahead(const mw_form *form, mw_form_states states);

/* These two append, and give false if memory is short. The first gives the bytes that must follow,
 * up to the next fork.
 */
bool mw_append_forced_markup(const mw_form *form, mw_form_states from, mw_bytes *text);
/* Any text may follow at a goal, so that the model chooses freely what leads up to it. */
bool mw_append_markup_grammar(const mw_form *form, mw_form_states from, unsigned goals,
                              mw_bytes *gbnf);

#endif
