/* The imports on this machine, for `pull --list`. */
#ifndef MW_LISTING_H
#define MW_LISTING_H

#include "base/base.h"

typedef struct {
    const char *path;
    int64_t bytes;
    const char *state; /* "current", "out of date", "source gone" or "damaged" */
} mw_import_entry;

typedef void (*mw_import_shower)(void *user, const mw_import_entry *entry);

mw_status mw_list_imports(mw_import_shower show, void *user, mw_error *error);

#endif
