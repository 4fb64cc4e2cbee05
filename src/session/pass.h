/* One call to the engine: its queries, and their answers. */
#ifndef MW_SESSION_PASS_H
#define MW_SESSION_PASS_H

#include "session/state.h"

/* Fills the pass from the jobs that have been admitted. */
void mw_pass_gather(mw_pass *pass);
/* Charges a job for its part of the pass. Returns the failure of a row that it needed, or NULL. */
const mw_error *mw_pass_settle(const mw_pass *pass, mw_job *job);

#endif
