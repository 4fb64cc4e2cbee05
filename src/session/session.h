/* Jobs say which rows they need, and the session gathers those needs into one pass. */
#ifndef MW_SESSION_H
#define MW_SESSION_H

#include "session/state.h"

/* How many tokens of the plan's prompt the engine would have to read. It is 0 if the engine cannot
 * tell, as a remote one cannot. */
size_t mw_session_unread_tokens(const mw_session *session, const mw_plan *plan);

#endif
