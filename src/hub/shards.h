/* Which files hold a checkpoint's weights. */
#ifndef MW_SHARDS_H
#define MW_SHARDS_H

#include "hub/files.h"

/* Calls `visit` with the name of each weights file in the folder. */
mw_status mw_each_shard(const char *folder, mw_status (*visit)(void *context, const char *name),
                        void *context, mw_error *error);

#endif
