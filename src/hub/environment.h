/* The Hub's settings, read from the environment as huggingface_hub reads them. */
#ifndef MW_ENVIRONMENT_H
#define MW_ENVIRONMENT_H

#include "hub/files.h"

/* $XDG_CACHE_HOME/midword, or ~/.cache/midword. */
mw_status mw_own_cache(mw_path *path, mw_error *error);
mw_status mw_hub_cache(mw_path *path, mw_error *error);
bool mw_hub_is_offline(void);
/* Leaves `token` empty if there is none. `origin` is the variable or file that gave it. */
void mw_hub_token(mw_path *token, mw_path *origin);

#endif
