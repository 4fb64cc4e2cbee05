/* A project's files, and their two indexes. It keeps tokens and names, and no text. */
#ifndef MW_PROJECT_H
#define MW_PROJECT_H

#include <stdatomic.h>

#include "project/names.h"
#include "project/runs.h"

typedef struct {
    char *name;
    uint64_t hash, stem; /* of that, and of its last part without the extension */
    mw_range tokens;
    mw_name_ids names;
} mw_project_file;

/* Where its files come from, if that knows more of them than their names say. */
typedef struct {
    void *user;
    bool (*leaves_out)(void *user, const char *name); /* on any thread */
    void (*release)(void *user);
    const char *root; /* which a request's name for a file may start with; or NULL */
} mw_project_origin;

struct mw_project {
    atomic_size_t holders;
    const mw_vocab *vocab;
    MW_ARRAY(mw_project_file) files; /* in the order of their tokens */
    size_t tokens;                   /* of those */
    mw_runs runs;
    mw_names names;
    mw_project_origin origin;
};

/* These three take NULL for the project, and may be called on any thread, the last only on its own.
 */
mw_project *mw_project_hold(mw_project *project);
/* Whether this text may reach another file's suggestion. */
bool mw_may_share(const mw_project *project, mw_snippet snippet);
const mw_project_file *mw_project_find(const mw_project *project, mw_text name);

/* It says so at its top, or its lines are longer than people write. */
bool mw_is_generated(mw_text text);

/* The two halves of mw_project_set_file. The first is the slow one, and any thread may do it. */
mw_status mw_tokenize_file(const mw_vocab *vocab, mw_snippet file, mw_tokens *ids, mw_error *error);
mw_status mw_project_put(mw_project *project, const char *name, mw_text text, const mw_tokens *ids,
                         mw_error *error);

#endif
