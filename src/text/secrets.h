/* Files whose text must never be suggested anywhere. docs/project.md lists them for users. */
#ifndef MW_SECRETS_H
#define MW_SECRETS_H

#include "base/base.h"

/* The name may be a path or a URI. */
bool mw_is_secret_name(mw_text name);
/* Whether it holds a private key, whatever it is called. */
bool mw_is_secret_text(mw_text text);

static inline bool mw_is_secret(mw_snippet file) {
    return mw_is_secret_name(file.filename) || mw_is_secret_text(file.text);
}

#endif
