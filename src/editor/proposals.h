/* Finds the lines at which a recent change could be made again. */
#ifndef MW_EDITOR_PROPOSALS_H
#define MW_EDITOR_PROPOSALS_H

#include "editor/buffer.h"
#include "editor/chance.h"

enum {
    MW_CHANGES_SEARCHED = 4, /* the newest different ones */
    MW_PROPOSALS_OF_EACH = 2
};

typedef struct {
    mw_buffer *buffer; /* it and `line` hold only until some buffer changes */
    size_t line;
    mw_bytes old, new;
    mw_proposal_key key;
    double signs[MW_SIGN_COUNT];
} mw_proposal;

typedef struct {
    mw_proposal at[MW_CHANGES_SEARCHED * MW_PROPOSALS_OF_EACH];
    size_t count;
} mw_proposals;

/* Short of memory, it finds fewer. */
void mw_find_proposals(mw_buffer_list open, mw_buffer *current, size_t cursor, mw_proposals *found);
/* NULL if none is likely enough. */
const mw_proposal *mw_best_proposal(const mw_proposals *found);
void mw_proposals_release(mw_proposals *found);

#endif
