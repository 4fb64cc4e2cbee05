/* What git ignores, and what the user leaves out. Any thread may ask. */
#ifndef MW_IGNORE_H
#define MW_IGNORE_H

#include "base/base.h"

typedef struct mw_ignore mw_ignore;

/* `exclude` has more patterns in git's syntax, one on each line. It may be NULL. */
mw_status mw_ignore_new(const char *exclude, mw_ignore **ignore, mw_error *error);
void mw_ignore_free(mw_ignore *ignore);
/* The path is absolute, and a folder's ends in a slash. Its first `root` bytes name the folder to
 * which the user's patterns apply. Rules that cannot be read ignore everything. */
bool mw_is_ignored(mw_ignore *ignore, const char *path, size_t root);

#endif
