/* Four ways to continue a prompt that ends inside a token, for `eval` to compare. */
#ifndef MW_METHODS_H
#define MW_METHODS_H

#include "api.h"

enum {
    AS_IT_STANDS,
    HEALING,
    MASKING,
    EXACT,
    METHOD_COUNT
};

typedef struct {
    double bytes[257];
    bool word_right;
    mw_cost cost; /* of greedy decoding, until its first new byte */
} method_outcome;

/* `word` is the true text up to the end of the current or next word. */
mw_status method_try(mw_session *session, mw_settings *settings, int method, mw_text prompt,
                     mw_text word, method_outcome *outcome, mw_error *error);

#endif
