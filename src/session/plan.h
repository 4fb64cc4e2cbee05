/* A request that has been checked and set up, from which any number of jobs can start. */
#ifndef MW_PLAN_H
#define MW_PLAN_H

#include <stdatomic.h>

#include "questions/question.h"
#include "session/saved_request.h"

typedef struct {
    atomic_size_t holders;
    const mw_question_type *type;
    mw_settings settings;
    const mw_vocab *vocab;
    mw_engine_traits engine;
    mw_key empty_path; /* the session's, under the settings' `cache_salt` */
    double deadline;
    bool late; /* the deadline passed during set-up, so its jobs end at once */
    mw_setup setup;
    mw_saved_request *saved; /* if idle work is to follow it */
} mw_plan;

/* Frees it once its jobs have let go too. */
void mw_plan_drop(mw_plan *plan);

#endif
