/* The next edit: a recent change, at the next place where it applies. docs/next-edit.md has the
 * method. */
#ifndef MW_PROPOSALS_H
#define MW_PROPOSALS_H

#include "buffer.h"

enum {
    MOST_PROPOSALS = 3
};

/* What speaks for a proposal, or against it. The last two are the model's. */
typedef enum {
    ALWAYS,
    EXAMPLES,
    LEFT_AGREES,
    RIGHT_AGREES,
    LINE_AGREES,
    BREAKS_PATTERN, /* it lacks a neighbour that all examples have */
    RENAMES,
    INSERTS,
    ADDS_ARGUMENT,
    OLD_LENGTH,
    OTHER_FILE,
    DISTANCE,
    AGE,
    DECLINES,
    PASSED_OVER,
    PLACES,
    MODEL_GAIN,
    MODEL_LOGPROB,
    SIGN_COUNT
} sign;

typedef struct {
    buffer *file; /* it and `line` hold only until some file changes */
    size_t line;
    mw_bytes old, new;
    size_t same;     /* how many first bytes those share */
    mw_bytes prompt; /* for the model: the examples, the lines above, and those bytes */
    declined_edit key;
    double signs[SIGN_COUNT];
    bool is_scored;
} proposal;

typedef struct {
    proposal at[MOST_PROPOSALS];
    size_t count;
} proposals;

/* The places that are worth the model's time. Short of memory, it finds fewer. */
void find_proposals(buffers open, buffer *current, size_t cursor, proposals *found);
void release_proposals(proposals *found);

/* The fields of a score for the line as it is, or as it would be. */
json_t *proposal_question(const proposal *p, bool is_new);
void score_proposal(proposal *p, double old_logprob, double new_logprob);
/* The chance that the person wants it. */
double proposal_chance(const proposal *p);
/* That chance, over the least at which it would be shown. */
double proposal_merit(const proposal *p);
/* NULL if none is likely enough. */
proposal *best_proposal(proposals *found);
void decline_proposal(buffer *file, declined_edit key);

#endif
