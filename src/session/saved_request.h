/* A copy of a request for ghost text, from which idle work makes those of the next keys. */
#ifndef MW_SAVED_REQUEST_H
#define MW_SAVED_REQUEST_H

#include "settings/settings.h"

/* One allocation, with its texts. It holds the project. */
typedef struct {
    mw_request request;
    mw_snippet snippets[];
} mw_saved_request;

/* Leaves `*copy` alone if no idle work is to follow. False if memory is short. */
bool mw_save_request(const mw_request *request, const mw_settings *settings,
                     mw_saved_request **copy);

#endif
