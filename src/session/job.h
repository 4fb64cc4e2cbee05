/* A job's life: it starts from a plan, runs its question, and notes the rows that this needs. */
#ifndef MW_JOB_H
#define MW_JOB_H

#include "session/state.h"

/* Starts one sample, from the request's `sample`, `on_text` and `user`. Jobs that start in a row
 * with the same `group` go first come, first served; groups share the pass. */
mw_status mw_job_from_plan(mw_session *session, mw_plan *plan, const mw_request *request,
                           uint64_t group, mw_job **job, mw_error *error);
/* Mixes a set-up's file and project into the job's rows. The set-up must outlive the job. */
mw_status mw_job_mix(mw_job *job, const mw_setup *setup);
/* Runs a job until it finishes or needs rows. */
void mw_job_advance(mw_job *job);
void mw_job_fail(mw_job *job, const mw_error *error);
bool mw_job_is_interrupted(const mw_job *job);
/* Makes this the plan that idle work follows up; NULL for none. */
void mw_idle_follow(mw_session *session, mw_plan *plan);

#endif
