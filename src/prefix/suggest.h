/* The likeliest ways to finish the word, with bounds that prove their order. */
#ifndef MW_SUGGEST_H
#define MW_SUGGEST_H

#include "base/limits.h"
#include "prefix/words.h"

typedef struct {
    mw_words words;
    uint32_t ranked[MW_MAX_ALTERNATIVES];
    size_t count;
    mw_suggestion suggestions[MW_MAX_ALTERNATIVES];
    char texts[MW_MAX_ALTERNATIVES][MW_MAX_SUGGESTION_BYTES + 1];
} mw_suggesting;

/* The result points into `suggesting`. */
mw_status mw_suggest_run(mw_suggesting *suggesting, mw_search *search, mw_result *result);

#endif
