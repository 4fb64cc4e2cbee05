/* The one table of questions. */
#include "questions/question.h"

extern const mw_question_type mw_complete_question, mw_next_question, mw_suggest_question,
    mw_score_question, mw_explain_question, mw_inline_question, mw_choose_question;

static const mw_question_type *const QUESTIONS[] = {
    [MW_COMPLETE] = &mw_complete_question, [MW_NEXT_BYTE] = &mw_next_question,
    [MW_NEXT_TOKEN] = &mw_next_question,   [MW_SUGGEST] = &mw_suggest_question,
    [MW_SCORE] = &mw_score_question,       [MW_EXPLAIN] = &mw_explain_question,
    [MW_INLINE] = &mw_inline_question,     [MW_CHOOSE] = &mw_choose_question,
};

const mw_question_type *mw_question_type_of(mw_question question) {
    return (size_t)question < MW_COUNT(QUESTIONS) ? QUESTIONS[question] : NULL;
}
