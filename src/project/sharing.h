/* What one file may give to another file's suggestions. Any thread may ask. */
#ifndef MW_SHARING_H
#define MW_SHARING_H

#include <stdatomic.h>

#include "text/vocab.h"

/* Where a project's files come from, if that knows more of them than their names say. */
typedef struct {
    void *user;
    bool (*leaves_out)(void *user, const char *name);
    void (*release)(void *user);
    const char *root; /* which a request's name for a file may start with; or NULL */
    const atomic_bool *is_all_ignored;
} mw_project_origin;

/* It says so at its top, or its lines are longer than people write. */
bool mw_is_generated(mw_text text);

/* A file as a project takes it. */
typedef struct {
    mw_bytes text; /* with its secret values blanked */
    mw_tokens ids; /* with MW_NO_TOKEN for each of those */
} mw_shared_file;

/* Fails for a file that is left out as a whole. The caller releases it either way. */
mw_status mw_share_file(const mw_vocab *vocab, mw_snippet file, mw_shared_file *shared,
                        mw_error *error);
void mw_shared_file_release(mw_shared_file *shared);

/* False for a snippet of a file that is left out. `origin` may be NULL. */
bool mw_may_share(const mw_project_origin *origin, mw_snippet snippet);

/* Snippets as a prompt takes them. */
typedef struct {
    MW_ARRAY(mw_snippet) all;
    mw_bytes texts;
} mw_shared_snippets;

/* Drops the snippets of files that are left out, and the secret values in the others. Those of the
 * prompt's own file stay whole. False if memory is short. */
bool mw_share_snippets(const mw_project_origin *origin, mw_text own_name, const mw_snippet *given,
                       size_t count, mw_shared_snippets *shared);
void mw_shared_snippets_release(mw_shared_snippets *shared);

#endif
