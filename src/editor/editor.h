/* What any editor needs: open documents and their changes in, ghost text and next edits out.
 *
 * It speaks in offsets and texts, and knows no protocol. It belongs to one thread, which handles
 * its own input and calls mw_scheduler_turn on the editor's scheduler whenever there is none.
 * ghost.h and next_edit.h have the questions. */
#ifndef MW_EDITOR_EDITOR_H
#define MW_EDITOR_EDITOR_H

#include "editor/ghost.h"
#include "editor/next_edit.h"

/* It must not move afterwards. */
void mw_editor_init(mw_editor *editor, mw_editor_client client);
void mw_editor_release(mw_editor *editor);

/* The model comes and goes, and NULL takes it away. Requests wait meanwhile. */
void mw_editor_set_session(mw_editor *editor, mw_session *session);
/* Copies them. */
mw_status mw_editor_set_settings(mw_editor *editor, const mw_settings *settings, mw_error *error);
/* Call after changing the workspace's roots, or what it leaves out. */
void mw_editor_restart_project(mw_editor *editor);
/* Files may have changed on the disk. */
void mw_editor_look_at_disk(mw_editor *editor);

/* NULL if memory is short. One that is open already is closed first. */
mw_buffer *mw_editor_open(mw_editor *editor, mw_opened opened);
void mw_editor_change(mw_editor *editor, mw_buffer *buffer, mw_replacement change);
/* A change was missed, so every later offset would be wrong. */
void mw_editor_lose(mw_editor *editor, mw_buffer *buffer);
void mw_editor_close(mw_editor *editor, mw_buffer *buffer);

/* Whether the project holds all of the folders, and the open files as they now are. */
bool mw_editor_is_indexed(mw_editor *editor);
/* Whether the model has anything left to do. */
bool mw_editor_is_busy(const mw_editor *editor);

#endif
