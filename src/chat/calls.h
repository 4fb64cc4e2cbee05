/* The stages of tool calls. The name is an exact choice, and the arguments are held by their
 * schema's own grammar, whether the model writes them as JSON, between tags or with bare keys. */
#ifndef MW_CALLS_H
#define MW_CALLS_H

#include "chat/reply_state.h"

/* For a model whose template has no calls: the arguments of the one tool that is allowed. */
mw_status mw_call_without_markup(mw_reply *r);
/* Goes on after a stage of a call has ended, or one of markup that leads to a call's hole. */
mw_status mw_call_go_on(mw_reply *r);
/* Whether a reply that is cut here lacks only the markup after its last call. */
bool mw_calls_are_whole(const mw_reply *r);
/* Adds to the last call's arguments. False once the stage has written enough. */
bool mw_call_take(mw_reply *r, mw_text text);
void mw_calls_release(mw_reply *r);

#endif
