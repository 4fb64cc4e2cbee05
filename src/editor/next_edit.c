#include "editor/next_edit.h"

static mw_replacement narrowed(mw_text text, size_t first, size_t last, mw_text new) {
    mw_text old = mw_part(text, first, last);
    size_t shortest = MW_MIN(old.length, new.length);
    size_t begin = mw_common_bytes(old.bytes, new.bytes, shortest), same_end = 0;
    while (!mw_is_lexeme_boundary(old, begin) || !mw_is_lexeme_boundary(new, begin))
        begin--;
    while (begin + same_end < shortest &&
           old.bytes[old.length - same_end - 1] == new.bytes[new.length - same_end - 1])
        same_end++;
    while (!mw_is_lexeme_boundary(old, old.length - same_end) ||
           !mw_is_lexeme_boundary(new, new.length - same_end))
        same_end--;
    return (mw_replacement){first + begin, last - same_end,
                            .with = mw_part(new, begin, new.length - same_end)};
}

/* False if memory is short. */
static bool put_together(const mw_proposal *p, mw_next_edit *made) {
    mw_text text = mw_buffer_text(p->buffer);
    for (size_t i = 0; i < p->count; i++)
        made->parts[i] =
            narrowed(text, p->edits[i].begin, p->edits[i].end, mw_text_of(p->edits[i].new));
    size_t copied = made->parts->begin;
    for (const mw_replacement *part = made->parts; part < made->parts + p->count; part++) {
        if (!MW_APPEND(&made->text, text.bytes + copied, part->begin - copied) ||
            !MW_APPEND(&made->text, part->with.bytes, part->with.length))
            return false;
        copied = part->end;
    }
    made->whole = (mw_replacement){made->parts->begin, copied, .with = mw_text_of(made->text)};
    made->proposal = p;
    return true;
}

static void search(mw_editor *editor, mw_buffer *buffer, size_t cursor, bool in_other_files) {
    editor->closed = (mw_closed_files){&editor->workspace, .open = &editor->buffers};
    mw_edit_search given = {
        mw_workspace_neighbours(&editor->workspace, &editor->buffers, buffer, true), buffer, cursor,
        in_other_files ? &editor->closed : NULL, &editor->verdicts};
    mw_find_proposals(given, &editor->proposals);
    free(given.open.at);
    const mw_proposal *best = mw_best_proposal(&editor->proposals);
    if (best && put_together(best, &editor->next_edit))
        mw_note_proposal(&editor->verdicts, best->buffer, best->key, editor->next_edit.whole);
}

/* Editors ask at every move of the cursor, so the last answer is kept. */
const mw_next_edit *mw_find_next_edit(mw_editor *editor, mw_buffer *buffer, size_t cursor,
                                      bool in_other_files) {
    size_t line = mw_line_start(mw_buffer_text(buffer), cursor);
    uint64_t hash = mw_mix(mw_mix(editor->buffers.clock, (uintptr_t)buffer), line);
    hash = mw_mix(hash, in_other_files);
    if (hash != editor->searched_for) {
        mw_forget_next_edit(editor);
        search(editor, buffer, cursor, in_other_files);
        editor->searched_for = hash;
    }
    return editor->next_edit.proposal ? &editor->next_edit : NULL;
}

void mw_decline_next_edit(mw_editor *editor) {
    const mw_proposal *last = editor->next_edit.proposal;
    if (last)
        mw_decline(&editor->verdicts, last->key);
    mw_forget_next_edit(editor);
}

void mw_forget_next_edit(mw_editor *editor) {
    mw_proposals_release(&editor->proposals);
    mw_buffers_release(&editor->closed.read);
    free(editor->next_edit.text.at);
    editor->closed = (mw_closed_files){0};
    editor->next_edit = (mw_next_edit){0};
    editor->searched_for = 0;
}
