/* The models on this machine, for `pull --list` and `remove`. */
#ifndef MW_LISTING_H
#define MW_LISTING_H

#include "base/base.h"

typedef struct {
    const char *name; /* as `-m` takes it; the path if its source is unknown */
    const char *path;
    int64_t bytes;
    /* "current", "out of date", "source gone" or "damaged" for an import, and otherwise
     * "downloaded" */
    const char *state;
} mw_stored_model;

typedef void (*mw_model_shower)(void *user, const mw_stored_model *model);

/* The imports, and then the GGUF models in the Hub's cache. */
mw_status mw_list_models(mw_model_shower show, void *user, mw_error *error);
/* Deletes the imports of that name, and shows each thing that it deletes. A bare owner/repo also
 * loses its folder in the Hub's cache. A folder of the user's own is never touched. */
mw_status mw_remove_model(const char *name, mw_model_shower show, void *user, mw_error *error);

#endif
