/* What a session tells our own engines about a pass, beyond <midword/core.h>. */
#ifndef MW_PASS_HINTS_H
#define MW_PASS_HINTS_H

#include "base/base.h"

/* How many cores other threads need beside this pass, for set-ups that take unusually long. */
size_t mw_pass_busy_cores(const mw_pass *pass);
/* Whether no request waits for this pass. It should then end at once when it is interrupted, and
 * push out no state that is in use. */
bool mw_pass_is_idle(const mw_pass *pass);
/* Queries of different scopes must share no state. */
uint64_t mw_pass_scope(const mw_pass *pass, size_t index);

#endif
