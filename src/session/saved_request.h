/* A copy of an `inline` request's texts, for the work between keys that follows it up. */
#ifndef MW_SAVED_REQUEST_H
#define MW_SAVED_REQUEST_H

#include "settings/settings.h"

/* One block of memory: the texts come after the snippets. */
typedef struct {
    mw_text before, after;
    size_t snippet_count;
    mw_snippet snippets[];
} mw_saved_request;

/* Leaves `*copy` NULL unless such work is to follow. False if memory is short. */
bool mw_save_request(const mw_request *request, const mw_settings *settings,
                     mw_saved_request **copy);

#endif
