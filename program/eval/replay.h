/* A commit that is made again in the editor that the language server has, with its files open. So
 * what `eval` measures is what a person gets. */
#ifndef MW_EVAL_REPLAY_H
#define MW_EVAL_REPLAY_H

#include "editor/editor.h"
#include "history.h"

typedef struct {
    mw_editor editor;
    history *history;
    commit commit;
    struct replayed_file {
        const changed_file *change;
        mw_buffer *buffer; /* it has the new text up to the last hunk that was applied */
        size_t applied;
    } * files; /* one for each of the commit's */
} replay;
typedef struct replayed_file replayed_file;

/* It must not move afterwards. The caller closes it either way. */
mw_status replay_open(replay *r, const char *repository, mw_editor_client client, mw_error *error);
void replay_close(replay *r);
/* Closes the last commit's files, and reads the next commit. */
mw_status replay_next(replay *r, bool *found, mw_error *error);
/* Opens a file with its old text, unless it is open already or is left out. */
mw_status replay_open_file(replay *r, replayed_file *file, mw_error *error);
/* Puts a part of the new text over so many bytes of the buffer, as a person would. */
void replay_write(replay *r, replayed_file *file, size_t begin, size_t end, size_t replaced);

#endif
