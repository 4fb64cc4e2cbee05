/* A Hub repository in the standard Hugging Face cache. */
#ifndef MW_REPO_H
#define MW_REPO_H

#include "hub/files.h"
#include "midword/midword.h"

typedef struct {
    char name[200];    /* owner/repo */
    char folder[216];  /* models--owner--repo */
    const char *quant; /* NULL if none was named */
    mw_path root;
    char commit[65]; /* empty until known */
    const mw_model_options *options;
    mw_error *error;
} mw_repo;

/* False unless `text` has the form owner/repo[:quant]. */
bool mw_repo_parse(const char *text, mw_repo *repo);
/* Finds the model in the cache, or else downloads it. `path` is then a GGUF file, or a folder to
 * import. */
mw_status mw_repo_fetch(mw_repo *repo, mw_path *path);

mw_status mw_repo_snapshot(const mw_repo *repo, const char *file, mw_path *path);
bool mw_is_hex(const char *text);

/* The network's side, in download.c. */
mw_status mw_hub_list(const mw_repo *repo, json_t *files);
/* Sets the repository's commit if that is still empty. */
mw_status mw_hub_download(mw_repo *repo, const char *file);

#endif
