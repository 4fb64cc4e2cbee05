#include "replay.h"

#include "text/characters.h"

mw_status replay_open(replay *r, const char *repository, mw_editor_client client, mw_error *error) {
    *r = (replay){0};
    mw_editor_init(&r->editor, client);
    r->editor.workspace.is_in_memory = true;
    return history_open(repository, &r->history, error);
}

static void end_commit(replay *r) {
    for (size_t i = 0; r->files && i < r->commit.files.count; i++)
        if (r->files[i].buffer) {
            history_forget(r->history, r->files[i].buffer->name);
            mw_editor_close(&r->editor, r->files[i].buffer);
        }
    free(r->files);
    r->files = NULL;
    commit_release(&r->commit);
}

void replay_close(replay *r) {
    end_commit(r);
    mw_editor_release(&r->editor);
    history_close(r->history);
}

mw_status replay_next(replay *r, bool *found, mw_error *error) {
    end_commit(r);
    MW_TRY(history_next(r->history, &r->commit, found, error));
    r->files = calloc(r->commit.files.count + 1, sizeof *r->files);
    MW_ALLOCATED(r->files, error);
    for (size_t i = 0; i < r->commit.files.count; i++)
        r->files[i].change = &r->commit.files.at[i];
    return MW_OK;
}

mw_status replay_open_file(replay *r, replayed_file *file, mw_error *error) {
    const changed_file *change = file->change;
    if (file->buffer || change->is_left_out)
        return MW_OK;
    mw_opened opened = {.id = change->name, .path = change->name, .text = mw_text_of(change->old)};
    file->buffer = mw_editor_open(&r->editor, opened);
    MW_ALLOCATED(file->buffer && !file->buffer->is_lost, error);
    return MW_OK;
}

void replay_write(replay *r, replayed_file *file, size_t begin, size_t end, size_t replaced) {
    mw_replacement change = {.begin = begin,
                             .end = begin + replaced,
                             .with = mw_part(mw_text_of(file->change->new), begin, end),
                             .is_by_hand = true};
    mw_editor_change(&r->editor, file->buffer, change);
}
