/* The next edit: a recent change, at the next line where it applies. It takes no pass of the model.
 * docs/next-edit.md has the method. */
#ifndef MW_EDITOR_NEXT_EDIT_H
#define MW_EDITOR_NEXT_EDIT_H

#include "editor/state.h"

/* NULL if there is none. It holds until any buffer changes. */
const mw_next_edit *mw_find_next_edit(mw_editor *editor, mw_buffer *buffer, size_t cursor,
                                      bool in_other_files);
/* The last one that was found never comes back. */
void mw_decline_next_edit(mw_editor *editor);
void mw_forget_next_edit(mw_editor *editor);

#endif
