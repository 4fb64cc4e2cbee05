/* A stage that writes a form's markup, up to one of some holes. */
#ifndef MW_MARKUP_H
#define MW_MARKUP_H

#include "chat/reply_state.h"

/* It plans nothing if it is at a hole already, or if none of them can be reached. */
mw_status mw_markup_begin(mw_reply *r, mw_form_states from, unsigned goals);
/* Follows the text from this offset on. False once the stage has written enough. */
bool mw_markup_follow(mw_reply *r, size_t from);
/* What the model went on to write at the hole, which shows what it means to put there. */
mw_text mw_text_past_markup(const mw_reply *r);
/* The start of a text that could be a number, true, false or null. */
size_t mw_scalar_length(mw_text text);

#endif
