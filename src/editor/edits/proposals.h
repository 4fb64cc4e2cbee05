/* Finds the places at which a recent change could be made again. */
#ifndef MW_EDITS_PROPOSALS_H
#define MW_EDITS_PROPOSALS_H

#include "editor/edits/chance.h"
#include "editor/edits/closed.h"
#include "editor/edits/sites.h"
#include "editor/edits/verdicts.h"

enum {
    MW_LESSONS_SEARCHED = 6, /* the newest */
    MW_PROPOSALS_OF_EACH = 8 /* the nearest */
};

typedef struct {
    mw_buffer *buffer; /* it and the offsets hold only until some buffer changes */
    mw_line_edit edits[1 + MW_MOST_LINKS]; /* in the order of their lines */
    size_t count;
    size_t
        lines; /* from the cursor; SIZE_MAX in another file, and 0 for the use of a renamed name */
    bool is_use; /* of a name that was changed where it is defined; it needs no signs */
    mw_proposal_key key;
    double signs[MW_SIGN_COUNT];
} mw_proposal;

typedef struct {
    mw_proposal at[MW_LESSONS_SEARCHED * MW_PROPOSALS_OF_EACH];
    size_t count;
} mw_proposals;

typedef struct {
    mw_buffer_list open;
    mw_buffer *current;
    size_t cursor;
    mw_closed_files *closed; /* NULL if proposals must be in the current file */
    const mw_verdicts *verdicts;
} mw_edit_search;

/* Short of memory, it finds fewer. */
void mw_find_proposals(mw_edit_search given, mw_proposals *found);
/* The nearest that is likely enough, or NULL. */
const mw_proposal *mw_best_proposal(const mw_proposals *found);
void mw_proposals_release(mw_proposals *found);

#endif
