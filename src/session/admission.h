/* Which jobs take part in the next pass. */
#ifndef MW_ADMISSION_H
#define MW_ADMISSION_H

#include "session/state.h"

/* Chooses the jobs of the next pass. Those that need no pass finish here. */
void mw_session_admit(mw_session *session);

#endif
