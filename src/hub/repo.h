/* A Hub repository in the standard Hugging Face cache. */
#ifndef MW_REPO_H
#define MW_REPO_H

#include "hub/json_file.h"
#include "midword/midword.h"

typedef struct {
    char name[200];    /* owner/repo */
    char folder[216];  /* models--owner--repo */
    const char *quant; /* NULL if none was named */
    mw_path root;
    char commit[65]; /* empty until known */
    const mw_model_options *options;
    mw_error *error;

    /* What the caller can do with a checkpoint. */
    bool importable, prefers_checkpoint, tokenizer_only;
    mw_status (*check_small_files)(const char *folder, mw_error *error);

    bool verifies;    /* the checksums of cached files, as it does after going to the Hub */
    bool unreachable; /* the Hub was needed, and is forbidden or gave no answer */
} mw_repo;

/* ---- repo.c ---- */

/* False unless `text` has the form owner/repo[:quant]. */
bool mw_repo_parse(const char *text, mw_repo *repo);
/* Makes such a name of a repository's address on the Hub, or of one of its GGUF files'. Any other
 * text is copied. */
mw_status mw_repo_name_of(const char *text, mw_path *name, mw_error *error);
bool mw_is_hex(const char *text);
/* Sets the root, and the commit that the cache has for main; false if it has none. */
bool mw_repo_read_commit(mw_repo *repo);
mw_status mw_repo_snapshot(const mw_repo *repo, const char *file, mw_path *path);
/* These add paths as keys: the files in the cache, and those that the Hub listed, if it has. */
void mw_repo_list_cached(const mw_repo *repo, json_t *files);
bool mw_repo_list_remembered(const mw_repo *repo, json_t *files);
/* Records the commit, and the Hub's list of its files. */
mw_status mw_repo_remember(const mw_repo *repo, const json_t *files);

/* ---- fetch.c ---- */

/* Finds the model in the cache, or else downloads it. `path` is then a GGUF file, or a folder to
 * import. */
mw_status mw_repo_fetch(mw_repo *repo, mw_path *path);
/* Of the files that are an object's keys: the model that llama.cpp would choose, or NULL. */
const char *mw_usual_gguf(json_t *files);
/* Changes the path of a split file's later part to that of its first. */
void mw_name_first_part(mw_path *path);

/* ---- client.c and download.c, or without libcurl offline.c ---- */

mw_status mw_hub_list(mw_repo *repo, json_t *files);
/* Sets the repository's commit if that is still empty. */
mw_status mw_hub_download(mw_repo *repo, const char *file);
/* Whether a snapshot's file has the checksum that its blob is named for, if it has a blob. */
bool mw_hub_is_intact(const char *path);

#endif
