/* Drafts from a smaller model. */
#ifndef MW_DRAFTER_H
#define MW_DRAFTER_H

#include "session/state.h"

/* The drafter must outlive the session, and is used by nobody else. */
void mw_session_set_drafter(mw_session *session, mw_session *drafter);

#endif
