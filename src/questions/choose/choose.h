/* The weighing of a list as an answer, which `explain` gives too. */
#ifndef MW_CHOOSE_H
#define MW_CHOOSE_H

#include "questions/question.h"
#include "search/weighing.h"

typedef struct {
    mw_weighing weighing;
    mw_result *result;
    mw_suggestion *options;
    double *logprobs;
} mw_list_answer;

mw_status mw_list_set_up(const mw_work *work, const mw_request *request, mw_setup *setup);
/* Gives the best `top` in order, or with 0 all options in the list's. */
mw_status mw_list_answer_begin(mw_list_answer *answer, const mw_start *start, size_t top);
mw_status mw_list_answer_run(mw_list_answer *answer);
void mw_list_answer_release(mw_list_answer *answer);

#endif
