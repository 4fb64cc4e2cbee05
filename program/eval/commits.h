/* `eval` on a repository's recent commits. */
#ifndef MW_COMMITS_H
#define MW_COMMITS_H

#include "cli.h"

mw_status type_commits(cli *c);
mw_status replay_edits(cli *c);

#endif
