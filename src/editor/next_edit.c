#include "editor/next_edit.h"

#include "text/characters.h"
#include "text/utf8.h"

static bool is_in_word(mw_text line, size_t at) {
    return at && at < line.length && mw_is_word_byte((unsigned char)line.bytes[at - 1]) &&
           mw_is_word_byte((unsigned char)line.bytes[at]);
}

static mw_next_edit narrowed(const mw_proposal *p) {
    mw_text old = mw_text_of(p->old), new = mw_text_of(p->new);
    size_t begin = mw_common_bytes(old.bytes, new.bytes, MW_MIN(old.length, new.length));
    size_t same_end = 0;
    while (is_in_word(old, begin) || is_in_word(new, begin))
        begin--;
    while (begin + same_end < MW_MIN(old.length, new.length) &&
           old.bytes[old.length - same_end - 1] == new.bytes[new.length - same_end - 1])
        same_end++;
    while (is_in_word(old, old.length - same_end) || is_in_word(new, new.length - same_end))
        same_end--;
    return (mw_next_edit){.proposal = p,
                          .begin = p->line + begin,
                          .end = p->line + old.length - same_end,
                          .text = mw_part(new, begin, new.length - same_end)};
}

static void search(mw_editor *editor, mw_buffer *buffer, size_t cursor) {
    mw_buffer_list open =
        mw_workspace_neighbours(&editor->workspace, &editor->buffers, buffer, true);
    mw_find_proposals(open, buffer, cursor, &editor->proposals);
    free(open.at);
    const mw_proposal *best = mw_best_proposal(&editor->proposals);
    if (!best)
        return;
    editor->next_edit = narrowed(best);
    mw_note_offer(&editor->usage.edit, best->buffer, best->line, mw_text_of(best->new));
}

/* Editors ask at every move of the cursor, so the last answer is kept. */
const mw_next_edit *mw_find_next_edit(mw_editor *editor, mw_buffer *buffer, size_t cursor) {
    size_t line = mw_line_start(mw_buffer_text(buffer), cursor);
    uint64_t hash = mw_mix(mw_mix(editor->buffers.clock, (uintptr_t)buffer), line);
    if (hash != editor->searched_for) {
        mw_forget_next_edit(editor);
        search(editor, buffer, cursor);
        editor->searched_for = hash;
    }
    return editor->next_edit.proposal ? &editor->next_edit : NULL;
}

void mw_decline_next_edit(mw_editor *editor) {
    const mw_proposal *last = editor->next_edit.proposal;
    if (last)
        mw_recent_decline(&last->buffer->recent, last->key);
    mw_forget_next_edit(editor);
}

void mw_forget_next_edit(mw_editor *editor) {
    mw_proposals_release(&editor->proposals);
    editor->next_edit = (mw_next_edit){0};
    editor->searched_for = 0;
}
