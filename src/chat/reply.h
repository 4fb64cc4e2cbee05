/* One reply to a chat: a thought, content, and tool calls. It is written in stages, each of which
 * is an ordinary completion, so that every rule can hold its own part. Its owner runs them:
 *
 *     begin; while (reply.plan) { run that plan as reply.sample, with take; advance; }
 */
#ifndef MW_REPLY_H
#define MW_REPLY_H

#include "chat/reply_state.h"

/* The reply must not move afterwards. The caller releases it either way. */
mw_status mw_reply_begin(mw_reply *r, const mw_chat *chat, uint64_t sample, mw_asker asker,
                         mw_error *error);
/* For the job's on_text. False ends the job. */
bool mw_reply_take(mw_reply *r, const mw_chunk *chunk);
/* Plans the next stage, if there is one. That is slow, so any thread may do it. */
mw_status mw_reply_advance(mw_reply *r, const mw_result *ended, mw_error *error);
/* How many of its steps will not be taken back. */
size_t mw_reply_sure_steps(const mw_reply *r);
void mw_reply_release(mw_reply *r);

#endif
