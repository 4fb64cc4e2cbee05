/* Turns a Hugging Face folder into a GGUF file, and keeps those files. */
#ifndef MW_IMPORT_H
#define MW_IMPORT_H

#include "hub/files.h"
#include "midword/midword.h"

/* Part of every import's file name. Raise it when the same checkpoint would give another file. */
enum {
    MW_IMPORTER_VERSION = 2
};

/* Instead of a precision: import the tokenizer alone. */
#define MW_VOCAB_ONLY "vocab"
#define MW_PRECISIONS "q8_0, q4_k_m, q4_0, f16 or f32"

/* ---- writer.c ---- */

/* The precision's own spelling; NULL if there is none of that name. */
const char *mw_precision_named(const char *name);
/* Refuses, from its small files alone, a folder that could not be imported. */
mw_status mw_import_check(const char *folder, mw_error *error);
mw_status mw_import_write(const char *folder, const char *source, const mw_model_options *options,
                          FILE *file, const char *file_name, mw_error *error);

/* ---- mixing.c ---- */

/* llama.cpp's quantizer chooses a format for each tensor of this precision. It takes a file, which
 * mw_import_write gives at f16. */
#define MW_MIXED_PRECISION "q4_k_m"
mw_status mw_import_mix(const char *from, const char *to, const mw_model_options *options,
                        mw_error *error);

/* ---- store.c ---- */

typedef struct {
    mw_path name;      /* owner/repo, or a folder's whole path */
    char revision[17]; /* the start of a commit, or a hash of the folder's files; may be empty */
} mw_source;

mw_status mw_source_of_folder(const char *folder, mw_source *source, mw_error *error);
mw_source mw_source_of_repo(const char *name, const char *commit);
/* Sets `path` to where this importer keeps the source, and says whether a whole file is there. */
bool mw_import_is_ready(const mw_source *source, const char *precision, mw_path *path);
/* Imports, unless that was done before. */
mw_status mw_import(const char *folder, const mw_source *source, const mw_model_options *options,
                    mw_path *path, mw_error *error);
/* The newest whole import of a source, by any importer; without a revision, of any. */
bool mw_import_find_any(const mw_source *source, const char *precision, mw_path *path);

/* What an import's file name says. */
typedef struct {
    mw_path path;
    char model[101], revision[17], precision[8];
    long version;
} mw_stored_import;

/* In the order of their names. */
mw_status mw_each_import(void (*visit)(void *user, const mw_stored_import *stored), void *user,
                         mw_error *error);

#endif
