/* Leads a completion through a rule on its text. Wherever it can, it decides a stretch of text at
 * once: what is forced, one of a list, or with exact_rules all of it. The end of such a stretch is
 * treated as a prompt's end, since the next token may straddle it. Elsewhere the loop draws a token
 * from a masked row. */
#ifndef MW_GUIDE_H
#define MW_GUIDE_H

#include "questions/complete/attempts.h"
#include "questions/complete/output.h"
#include "search/cover.h"
#include "search/weighing.h"

typedef enum {
    MW_GUIDE_START,
    MW_GUIDE_ATTEMPT,
    MW_GUIDE_LOOK,  /* for what is forced, and for a list */
    MW_GUIDE_LIST,  /* weigh one */
    MW_GUIDE_COVER, /* for the end of what was decided */
    MW_GUIDE_DRAW,  /* the loop's turn, with `mask` */
    MW_GUIDE_END
} mw_guide_stage;

typedef struct {
    const mw_workspace *work;
    const mw_watch *watch;
    const mw_prompt *prompt;
    mw_result *result;
    mw_reader *shunned, *favoured;
    uint64_t stream;

    mw_guide_stage stage;
    mw_tokens decided; /* for the loop to take, before it asks again */
    uint32_t *mask;

    mw_reader reader; /* after all that is decided; closed for choices */
    mw_bytes ahead;   /* what of that the path does not spell yet, with any of the prompt's tail */
    size_t typed;     /* how much of that is the prompt's */
    mw_in_json json;
    bool has_looked_for_list; /* in this string */

    mw_prompt sequel; /* the path, and then `ahead` */
    mw_search search;
    mw_choosing choosing;
    mw_list list;
    mw_spellings spellings;
    mw_weighing weighing;
    mw_attempts attempts;
} mw_guide;

/* Call after setting the fields above `stage`. */
mw_status mw_guide_begin(mw_guide *guide);
void mw_guide_release(mw_guide *guide);
/* Goes on until it has decided tokens, or its stage is MW_GUIDE_DRAW or MW_GUIDE_END. `room` is how
 * many tokens may still be written; with none it runs no pass. */
mw_status mw_guide_run(mw_guide *guide, const mw_tokens *path, size_t generated, size_t room);
/* The loop has drawn this text, or has gone back to that length. */
void mw_guide_read(mw_guide *guide, mw_text text);
void mw_guide_back_to(mw_guide *guide, size_t length);

#endif
