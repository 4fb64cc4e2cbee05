/* The JSON files of a checkpoint. */
#ifndef MW_JSON_FILE_H
#define MW_JSON_FILE_H

#include <jansson.h>

#include "hub/files.h"

/* The JSON object in a folder's file; NULL if the file is absent and not `required`. */
mw_status mw_read_json(const char *folder, const char *name, bool required, json_t **json,
                       mw_error *error);

#endif
