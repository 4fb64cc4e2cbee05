/* Ghost text and the word menu: a request to the model, from when it is made until it is answered.
 */
#ifndef MW_EDITOR_GHOST_H
#define MW_EDITOR_GHOST_H

#include "editor/state.h"

/* The answer goes to the client: at once, or during a later turn of the scheduler. */
void mw_ghost_ask(mw_editor *editor, mw_ghost_request request);
/* Ends the open request of that kind, if there is one, with no items. `failure` may be NULL. */
void mw_ghost_end(mw_editor *editor, mw_ghost_kind kind, const mw_error *failure);
/* The same for all that are about this buffer, or with NULL for all. */
void mw_ghost_end_all(mw_editor *editor, const mw_buffer *buffer, const mw_error *failure);

#endif
