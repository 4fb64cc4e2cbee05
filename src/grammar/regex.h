#ifndef MW_REGEX_H
#define MW_REGEX_H

#include "grammar/terms.h"

enum {
    MW_ANYWHERE = 1, /* it may match any part of the text, as a schema's pattern does */
    MW_WIDELY = 2    /* the texts that any dialect might match, and not those that all do */
};

/* A refusal's message starts with `position`. */
mw_term *mw_read_regex(mw_terms *t, mw_text regex, unsigned flags, const char *position);

#endif
