/* What only git's own files can tell of a working tree. Any thread may ask. */
#ifndef MW_REPOSITORIES_H
#define MW_REPOSITORIES_H

#include "hub/files.h"

typedef struct mw_repositories mw_repositories;

typedef struct {
    mw_path own_rules, user_rules; /* `info/exclude` and `core.excludesFile`; they may be empty */
    bool ignores_case;
} mw_git_settings;

mw_status mw_repositories_new(mw_repositories **all, mw_error *error);
void mw_repositories_free(mw_repositories *all);

/* `top` is a working tree's folder, with its last slash. One without `.git` has only the user's
 * settings. False if memory is short. */
bool mw_read_git_settings(mw_repositories *all, mw_text top, mw_git_settings *settings);
/* Whether the index has this name; or for one that ends in a slash, anything in that folder. */
bool mw_is_tracked(mw_repositories *all, mw_text top, const char *name);

#endif
