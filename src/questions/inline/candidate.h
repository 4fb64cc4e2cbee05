/* One greedy completion, which runs until its ending is clear. */
#ifndef MW_CANDIDATE_H
#define MW_CANDIDATE_H

#include "generate/generator.h"
#include "questions/inline/ending.h"
#include "questions/question.h"

typedef struct {
    mw_work *work;
    const mw_surroundings *around;
    size_t rank; /* 0 is the likeliest text, and n starts with the nth next best token */
    bool has_lines, takes_all; /* as mw_written has them */
    bool is_hurried;           /* it waits for no row once its first line is complete */
    bool lenient; /* its first token is let off the threshold, as an alternative's must be */
    mw_generator generator;
    mw_result result;
    mw_bytes text; /* the surroundings' `before`, and then the new bytes */
    bool is_past_first_line, ended, short_of_memory;
} mw_candidate;

/* What is shown of a candidate. */
typedef struct {
    mw_bytes text;  /* with the file's line ends, and followed by a zero */
    mw_steps steps; /* which borrow their alternatives */
    double confidence;
    mw_finish cause;
    mw_possible_ends ends; /* that it was chosen from */
} mw_shown;

mw_status mw_candidate_begin(mw_candidate *candidate, const mw_setup *setup);
mw_status mw_candidate_run(mw_candidate *candidate);
/* Ends it for this reason, unless it has ended. */
mw_status mw_candidate_end(mw_candidate *candidate, mw_status status);
bool mw_candidate_show(const mw_candidate *candidate, bool lenient, mw_shown *shown);
void mw_candidate_release(mw_candidate *candidate);

#endif
