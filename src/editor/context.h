/* What the model is shown for a cursor in a buffer. */
#ifndef MW_EDITOR_CONTEXT_H
#define MW_EDITOR_CONTEXT_H

#include "editor/state.h"

/* A request for `inline`. It borrows from the editor, until that changes. */
typedef struct {
    mw_request request;
    mw_settings settings;
    mw_bytes before;
} mw_context;

/* A short one has no snippets, and little of the file. The caller releases it either way. */
mw_status mw_context_build(mw_context *context, mw_editor *editor, const mw_ghost_request *asked,
                           bool is_short, mw_error *error);
void mw_context_release(mw_context *context);

#endif
