/* The weighing of a list as an answer, which `explain` gives too. */
#ifndef MW_CHOOSE_H
#define MW_CHOOSE_H

#include "questions/question.h"
#include "search/weighing.h"

typedef struct {
    mw_rules rules;
    mw_spellings spellings;
} mw_choose_setup;

typedef struct {
    mw_search search;
    const mw_choose_setup *setup;
    mw_result *result;
    size_t top;
    mw_weighing weighing;
    mw_suggestion *options;
    double *logprobs;
} mw_chooser;

/* Its set-up is an mw_choose_setup, and its state an mw_chooser. */
extern const mw_question_type mw_choose_question;
/* Its `adjust`. */
mw_status mw_translate_rules(mw_settings *settings, const mw_engine_traits *engine,
                             mw_error *error);

#endif
