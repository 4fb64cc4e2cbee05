/* A list of patterns in the syntax of `.gitignore`. libgit2 has such a matcher, but it drops a `!`
 * line whose file was ignored by another list, and it waits for ever on a FIFO. */
#ifndef MW_PATTERNS_H
#define MW_PATTERNS_H

#include "base/base.h"

typedef struct {
    char *parts; /* its globs, each followed by a zero */
    size_t part_count;
    bool restores, is_for_folders;
    bool is_anchored; /* it matches a whole path, and not its last part */
} mw_pattern;

typedef struct {
    mw_bytes text;
    MW_ARRAY(mw_pattern) all;
} mw_patterns;

typedef enum {
    MW_NOT_MENTIONED,
    MW_IGNORED,
    MW_RESTORED
} mw_mention;

/* These return false if memory is short. */
bool mw_patterns_parse(mw_patterns *patterns, const char *lines);
/* What is no regular file has no patterns. One that cannot be read ignores everything. */
bool mw_patterns_read(mw_patterns *patterns, const char *path, bool follows_links);
void mw_patterns_release(mw_patterns *patterns);

/* What the last pattern that matches says of the path itself, whatever holds for its parents. The
 * path is relative to the list's folder, and a folder's ends in a slash. */
mw_mention mw_patterns_match(const mw_patterns *patterns, const char *path, bool ignores_case);

#endif
