/* A model's name in, the path of a whole GGUF file out. */
#ifndef MW_LOCATE_H
#define MW_LOCATE_H

#include "hub/files.h"
#include "midword/midword.h"

typedef struct {
    mw_path path;
    bool stale; /* the source is out of reach, so this is an earlier import, which may differ */
} mw_location;

/* Downloads and imports as needed. */
mw_status mw_locate(const char *name, mw_model_options options, mw_location *found,
                    mw_error *error);

#endif
