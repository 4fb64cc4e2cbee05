/* A project's files, and their two indexes. It keeps tokens and names, and no text. */
#ifndef MW_PROJECT_H
#define MW_PROJECT_H

#include "project/names.h"
#include "project/runs.h"
#include "project/sharing.h"

enum {
    MW_FILE_BUCKETS = 1 << 15
};

typedef struct {
    char *name;
    uint64_t hash, stem;  /* of that, and of its last part without the extension */
    uint32_t same_bucket; /* the next such file's place plus 1, or 0 */
    mw_range tokens;
    mw_name_ids names;
    size_t exported; /* how many of the first of those it defines at its top level */
} mw_project_file;

struct mw_project {
    atomic_size_t holders;
    const mw_vocab *vocab;
    MW_ARRAY(mw_project_file) files;
    uint32_t buckets[MW_FILE_BUCKETS]; /* of the files, by the hashes of their names */
    size_t tokens;                     /* of the files */
    mw_runs runs;
    mw_names names;
    mw_project_origin origin;
};

/* These take NULL for the project. Any thread may call the first. */
mw_project *mw_project_hold(mw_project *project);
const mw_project_file *mw_project_find(const mw_project *project, mw_text name);
bool mw_file_holds(const mw_project_file *file, uint32_t name); /* NULL holds none */

#define MW_ALL_IGNORED_NOTE                                                                        \
    "the project is empty, since git ignores all of its files, or they are excluded"

/* Whether it is empty because git's rules, or the user's, leave out all of its folder. */
static inline bool mw_project_is_all_ignored(const mw_project *project) {
    return project && project->origin.is_all_ignored && *project->origin.is_all_ignored;
}

/* The quick half of mw_project_set_file, which follows mw_share_file. */
mw_status mw_project_put(mw_project *project, const char *name, const mw_shared_file *content,
                         mw_error *error);

#endif
