/* Guesses the next tokens from the longest earlier match of the text's end, and asks for their rows
 * along with the one that is missing. Where a guess is right, the loop finds its next row cached.
 * So drafts change what an answer costs and never the answer. They follow only the text and the
 * engine's stated costs, and no clock: under ggml's kernels, a pass's shape changes its logits. */
#ifndef MW_DRAFT_H
#define MW_DRAFT_H

#include "rules/sequence.h"

enum {
    MW_MATCH_CLASSES = 7
};

/* How often, in this completion, a match of each class of length went on as it had before. */
typedef struct {
    double hits[MW_MATCH_CLASSES], tries[MW_MATCH_CLASSES];
    size_t learned; /* of the path's tokens */
    mw_bytes text;  /* of the draft */
} mw_drafter;

/* Guesses as long as each token is likely enough to pay for a row, and leaves the text unfinished.
 */
mw_status mw_ask_for_draft(mw_drafter *drafter, mw_sequence *s, bool one_line);
/* Lets later completions draft from the path's last `count` tokens. */
void mw_draft_remember(const mw_work *work, const mw_tokens *path, size_t count);

#endif
