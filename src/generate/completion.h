/* The generate loop: a cover from the search, and then token after token. */
#ifndef MW_COMPLETION_H
#define MW_COMPLETION_H

#include "generate/bans.h"
#include "generate/output.h"
#include "prefix/choose.h"

typedef struct {
    mw_mark mark;
    size_t path;
    mw_key key;
    double confidence;
    bool before_cover;
} mw_checkpoint;

typedef struct {
    const mw_inquiry *inquiry;
    mw_search *search;
    uint64_t sample, stream;
    mw_output output;

    mw_chain echo;
    mw_steps prompt_steps;
    mw_choosing choosing;
    enum {
        MW_NEEDS_START,
        MW_NEEDS_COVER,
        MW_NEEDS_WEIGHT,
        MW_NEEDS_TOKEN
    } stage;
    mw_tokens path;
    mw_key key;
    double confidence; /* the log-probability of the path, given the prompt */
    double *noise;

    mw_bans bans;
    mw_checkpoint checkpoint;
    size_t rewinds, rewinds_here;

    MW_ARRAY(mw_choice) offered; /* by a narrow engine: the next token and its alternatives */
} mw_completion;

/* Call after setting the fields above `echo`. */
mw_status mw_completion_run(mw_completion *completion);
void mw_completion_release(mw_completion *completion);

#endif
