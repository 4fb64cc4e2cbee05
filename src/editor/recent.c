#include "editor/recent.h"

#include "text/characters.h"

enum {
    MOST_KEPT = 32,      /* parts, and again edits; far more than a prompt or a search uses */
    LONGEST_TYPED = 4096 /* in one change; more was pasted */
};

/* ---- What was written ---- */

/* Where an offset goes. One inside the replaced text goes to the end of the new. */
static size_t moved(size_t at, mw_replacement r) {
    if (at <= r.begin)
        return at;
    return MW_MAX(at, r.end) - r.end + r.begin + r.with.length;
}

static bool are_near(mw_written_part a, mw_written_part b) {
    return a.begin <= b.end + MW_NEAR_BYTES && b.begin <= a.end + MW_NEAR_BYTES;
}

static void note_written(mw_recent *recent, mw_replacement r) {
    mw_written_part own = {r.begin, r.begin + r.with.length, r.time};
    bool is_typed = r.is_by_hand && r.with.length && r.with.length <= LONGEST_TYPED;
    size_t first = recent->written.count == MOST_KEPT ? 1 : 0, kept = 0;
    for (size_t i = first; i < recent->written.count; i++) {
        mw_written_part part = recent->written.at[i];
        bool is_replaced = part.begin >= r.begin && part.end <= r.end;
        part.begin = moved(part.begin, r);
        part.end = moved(part.end, r);
        if (is_typed && are_near(part, own)) {
            own.begin = MW_MIN(own.begin, part.begin);
            own.end = MW_MAX(own.end, part.end);
        } else if (!is_replaced) {
            recent->written.at[kept++] = part;
        }
    }
    recent->written.count = kept;
    if (is_typed && MW_RESERVE(&recent->written, kept + 1))
        recent->written.at[recent->written.count++] = own;
}

/* ---- Edits of single lines ---- */

static void drop_edit(mw_recent *recent, size_t index) {
    mw_line_edit *edits = recent->edits.at;
    free(edits[index].old.at);
    recent->edits.count--;
    memmove(edits + index, edits + index + 1, (recent->edits.count - index) * sizeof *edits);
}

static void move_edits(mw_recent *recent, mw_replacement r) {
    for (size_t i = 0; i < recent->edits.count; i++)
        if (recent->edits.at[i].line >= r.end)
            recent->edits.at[i].line += r.with.length - (r.end - r.begin);
}

/* A change of several lines teaches nothing, and ends the edits in them. */
static void note_change_of_lines(mw_recent *recent, mw_text text, mw_replacement r) {
    bool only_moves_lines = r.begin == r.end && r.begin == mw_line_start(text, r.begin);
    for (size_t i = recent->edits.count; !only_moves_lines && i-- > 0;) {
        size_t line = recent->edits.at[i].line;
        if (line < r.end && r.begin < mw_line_end(text, line))
            drop_edit(recent, i);
    }
    move_edits(recent, r);
}

/* Takes the line's edit out of the list. Its `old` is empty if there was none. */
static mw_line_edit take_edit(mw_recent *recent, size_t line) {
    mw_line_edit found = {.line = line};
    for (size_t i = recent->edits.count; i-- > 0;)
        if (recent->edits.at[i].line == line) {
            found = recent->edits.at[i];
            recent->edits.at[i].old.at = NULL;
            drop_edit(recent, i);
            break;
        }
    return found;
}

static void note_change_in_line(mw_recent *recent, mw_text text, mw_replacement r) {
    mw_line_edit edit = take_edit(recent, mw_line_start(text, r.begin));
    mw_text line = mw_line_at(text, edit.line);
    edit.time = r.time;
    move_edits(recent, r);
    bool is_kept = r.is_by_hand;
    if (is_kept && !edit.old.at)
        is_kept = line.length <= MW_LONGEST_LINE && mw_set_bytes(&edit.old, line);
    if (is_kept && recent->edits.count == MOST_KEPT)
        drop_edit(recent, 0);
    if (!is_kept || !MW_PUSH(&recent->edits, edit))
        free(edit.old.at);
}

void mw_recent_note(mw_recent *recent, mw_text text, mw_replacement r) {
    note_written(recent, r);
    if (r.end <= mw_line_end(text, r.begin) && mw_line_end(r.with, 0) == r.with.length)
        note_change_in_line(recent, text, r);
    else
        note_change_of_lines(recent, text, r);
}

void mw_recent_forget_undone(mw_recent *recent, mw_text text) {
    for (size_t i = recent->edits.count; i-- > 0;) {
        const mw_line_edit *edit = &recent->edits.at[i];
        if (edit->line != mw_line_start(text, edit->line) ||
            mw_same_text(mw_line_at(text, edit->line), mw_text_of(edit->old)))
            drop_edit(recent, i);
    }
}

void mw_recent_decline(mw_recent *recent, mw_proposal_key key) {
    if (MW_RESERVE(&recent->declined, recent->declined.count + 1))
        recent->declined.at[recent->declined.count++] = key;
}

void mw_recent_release(mw_recent *recent) {
    for (size_t i = 0; i < recent->edits.count; i++)
        free(recent->edits.at[i].old.at);
    free(recent->written.at);
    free(recent->edits.at);
    free(recent->declined.at);
    *recent = (mw_recent){0};
}
