/* Whether a name speaks of a secret, in any letter case and any way of joining its words. */
#ifndef MW_SECRET_WORDS_H
#define MW_SECRET_WORDS_H

#include "base/base.h"

typedef enum {
    MW_ORDINARY_NAME,
    MW_DOUBTFUL_NAME, /* `key` alone, which in most code is a map's */
    MW_SECRET_NAME
} mw_name_kind;

mw_name_kind mw_kind_of_name(mw_text name);
/* Whether the word, in any letter case, is in a list that spaces separate. */
bool mw_is_one_of(mw_text word, const char *list);

#endif
