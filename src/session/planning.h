/* Makes a plan from a request. That is the slow part of starting a job, so any thread may do it
 * while the session runs. */
#ifndef MW_PLANNING_H
#define MW_PLANNING_H

#include "session/state.h"

/* Who waits for the plan. */
typedef struct {
    double since;                     /* when the request arrived, on mw_now's clock */
    bool (*is_cancelled)(void *user); /* may be NULL */
    void *user;
    /* It asks at each key, and its session works ahead in between. Ghost text then waits for no
     * line but its first. */
    bool is_typing;
    /* In place of the session's, where the text may hold a chat's markers. It has the same ids, and
     * comes with a compiler of its own. NULL for the session's. */
    const mw_vocab *vocab;
    void *compiler;
} mw_asker;

/* Reads all of the request but its `sample`, `on_text` and `user`. */
mw_status mw_plan_new(mw_session *session, const mw_request *request, mw_asker asker,
                      mw_plan **plan, mw_error *error);

#endif
