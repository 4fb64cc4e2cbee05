/* What all stages of a reply share: their settings, their prompt, and the text that they leave. */
#ifndef MW_STAGE_H
#define MW_STAGE_H

#include "chat/reply_state.h"

/* Gives the reply the settings for a stage, to which the caller may add before it is planned. */
mw_status mw_stage_begin(mw_reply *r, mw_stage stage);
/* Plans a completion of the reply so far. It ends the reply instead if no room is left. */
mw_status mw_stage_plan(mw_reply *r, mw_plan **plan);
/* These two give false if memory is short. */
bool mw_stage_add(mw_reply *r, const mw_chunk *chunk);
bool mw_stage_count(mw_reply *r, const mw_result *ended);
/* Takes back all of the text after this. */
void mw_reply_keep(mw_reply *r, size_t length);
mw_status mw_reply_finish(mw_reply *r, mw_finish cause);

#endif
