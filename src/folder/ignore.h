/* What git ignores, and what the user leaves out. All paths are absolute, and a folder's ends in a
 * slash. Any thread may ask. */
#ifndef MW_IGNORE_H
#define MW_IGNORE_H

#include "folder/patterns.h"

typedef struct mw_ignore mw_ignore;

/* `exclude` has more patterns in git's syntax, one on each line. It may be NULL. */
mw_status mw_ignore_new(const char *exclude, mw_ignore **ignore, mw_error *error);
void mw_ignore_free(mw_ignore *ignore);
/* The path's first `root` bytes name the folder to which the user's patterns apply. */
bool mw_is_ignored(const mw_ignore *ignore, const char *path, size_t root);

/* ---- A walk reads each folder's rules once ---- */

/* The rules of one folder. */
typedef struct {
    size_t length;                     /* of its path */
    size_t top;                        /* the level at which its working tree starts */
    mw_patterns patterns;              /* of its `.gitignore` */
    mw_patterns own_rules, user_rules; /* only at the top of a working tree */
    bool ignores_case;
    bool is_ignored; /* so only the tracked files in it count */
} mw_ignore_level;

typedef struct {
    const mw_ignore *ignore;
    size_t root;
    MW_ARRAY(mw_ignore_level) levels; /* the outermost first */
} mw_ignore_walk;

/* These two return false if memory is short. The walk must be ended either way. */
bool mw_ignore_begin(mw_ignore_walk *walk, const mw_ignore *ignore, mw_text root);
bool mw_ignore_enter(mw_ignore_walk *walk, mw_text folder);
/* For an entry of the folder that was last entered. */
bool mw_ignore_judge(const mw_ignore_walk *walk, mw_text path);
void mw_ignore_leave(mw_ignore_walk *walk);
void mw_ignore_end(mw_ignore_walk *walk);

#endif
