/* The generate loop, for questions that build on it. Its set-up's own part is an mw_watch. */
#ifndef MW_COMPLETE_H
#define MW_COMPLETE_H

#include "questions/complete/output.h"
#include "questions/question.h"

extern const mw_question_type mw_complete_question;

/* After `begin`: takes back this many first tokens, so that greedy decoding gives the next best. */
void mw_completion_skip(void *state, size_t count);
/* The steps so far, released or not, and the log-probability of what came before them: a cover that
 * ended at the cursor. */
const mw_step *mw_completion_steps(const void *state, size_t *count);
double mw_completion_typed_logprob(const void *state);

/* What edits a row, which every question that writes text honours. */
#define MW_EDIT_SETTINGS                                                                           \
    "logit_bias sequence_bias suppress_tokens repetition_penalty presence_penalty "                \
    "frequency_penalty penalty_window penalize_prompt no_repeat_ngram_size hook "                  \
    "dry_multiplier dry_base dry_allowed_length dry_penalty_last_n dry_sequence_breakers "

#endif
