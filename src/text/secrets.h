/* What must never be suggested in another file. docs/project.md lists it for users. */
#ifndef MW_SECRETS_H
#define MW_SECRETS_H

#include "base/base.h"

/* ---- Files that are secret as a whole ---- */

/* The name may be a path or a URI. */
bool mw_is_secret_name(mw_text name);
/* Whether it holds a private key, whatever it is called. */
bool mw_is_secret_text(mw_text text);
/* True of all secret names, but for the messages that people write inside `.git`. */
bool mw_gets_no_suggestions(mw_text name);

static inline bool mw_is_secret(mw_snippet file) {
    return mw_is_secret_name(file.filename) || mw_is_secret_text(file.text);
}

/* ---- Secret values in any other file ---- */

#define MW_BLANKED '\0'

/* All text that may reach another file passes through here. It appends the file's bytes from
 * `begin` to `end`, with MW_BLANKED in place of each byte of a secret value. The text around that
 * part counts too, since a value's name may stand there. False if memory is short. */
bool mw_blank_secrets(mw_text file, size_t begin, size_t end, mw_bytes *shared);
/* The same with the blanked bytes left out, as a prompt shows it. */
bool mw_omit_secrets(mw_text file, size_t begin, size_t end, mw_bytes *shared);

#endif
