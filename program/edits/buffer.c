#include "buffer.h"

#include "text/characters.h"
#include "text/secrets.h"
#include "text/utf8.h"

enum {
    MOST_KEPT = 32,       /* parts, and again edits */
    LONGEST_LINE = 500,   /* that is learnt from */
    LONGEST_TYPED = 4096, /* in one change; more was pasted */
    NEAR_BYTES = 80,      /* parts that lie closer are one */
    SNIPPET_BYTES = 1200,
    ALL_SNIPPET_BYTES = 2000,
    IN_WINDOW = 2000 /* bytes before the cursor that the model sees anyway */
};

replacement buffer_narrow(const buffer *b, replacement r) {
    mw_text old = buffer_text(b);
    size_t same =
        mw_common_bytes(old.bytes + r.begin, r.with.bytes, MW_MIN(r.end - r.begin, r.with.length));
    r.begin += same;
    r.with = mw_part(r.with, same, r.with.length);
    while (r.begin < r.end && r.with.length &&
           old.bytes[r.end - 1] == r.with.bytes[r.with.length - 1])
        r.end--, r.with.length--;
    return r;
}

/* Where a place goes. One inside the replaced text goes to the end of the new. */
static size_t moved(size_t at, replacement r) {
    return at <= r.begin ? at : MW_MAX(at, r.end) - r.end + r.begin + r.with.length;
}

/* ---- What was written ---- */

static void note_written(buffer *b, replacement r) {
    written_part own = {r.begin, r.begin + r.with.length, r.time};
    bool counts = r.is_by_hand && r.with.length && r.with.length <= LONGEST_TYPED;
    size_t kept = 0;
    for (size_t i = b->written.count == MOST_KEPT; i < b->written.count; i++) {
        written_part part = b->written.at[i];
        bool is_replaced = part.begin >= r.begin && part.end <= r.end;
        part = (written_part){moved(part.begin, r), moved(part.end, r), part.time};
        if (counts && part.begin <= own.end + NEAR_BYTES && own.begin <= part.end + NEAR_BYTES)
            own = (written_part){MW_MIN(own.begin, part.begin), MW_MAX(own.end, part.end), r.time};
        else if (!is_replaced)
            b->written.at[kept++] = part;
    }
    b->written.count = kept;
    if (counts && MW_RESERVE(&b->written, kept + 1))
        b->written.at[b->written.count++] = own;
}

/* Its whole lines; of a long one, the last. */
static mw_text lines_of(const buffer *b, written_part part) {
    mw_text text = buffer_text(b);
    size_t end = mw_line_end(text, part.end - (part.end > part.begin)),
           begin = mw_line_start(text, part.begin);
    while (begin < end && end - begin > SNIPPET_BYTES)
        begin = MW_MIN(mw_line_end(text, begin) + 1, end);
    return mw_part(text, begin, end);
}

json_t *buffer_snippet(const buffer *file, mw_text part, const buffer *current) {
    size_t begin = (size_t)(part.bytes - buffer_text(file).bytes);
    mw_bytes shared = {0};
    if (file != current) {
        bool has_room = mw_omit_secrets(buffer_text(file), begin, begin + part.length, &shared);
        part = has_room ? (mw_text){shared.at, shared.count} : (mw_text){"", 0};
    }
    json_t *snippet = json_pack("{so}", "text", api_string(part.bytes, part.length));
    api_set_text(snippet, "filename", file->name);
    free(shared.at);
    return snippet;
}

json_t *recent_snippets(buffers all, const buffer *current, size_t cursor) {
    json_t *snippets = json_array();
    size_t bytes = 0;
    for (uint64_t before = UINT64_MAX;;) {
        const buffer *file = NULL;
        written_part newest = {0};
        for (buffer **b = all.at; b < all.at + all.count; b++)
            for (size_t i = 0; (*b == current || !(*b)->is_private) && i < (*b)->written.count; i++)
                if ((*b)->written.at[i].time < before && (*b)->written.at[i].time > newest.time) {
                    newest = (*b)->written.at[i];
                    file = *b;
                }
        if (!file)
            return snippets;
        before = newest.time;
        mw_text text = lines_of(file, newest);
        if (!text.length || (file == current && newest.begin <= cursor + NEAR_BYTES &&
                             cursor <= newest.end + IN_WINDOW))
            continue;
        if ((bytes += text.length) > ALL_SNIPPET_BYTES)
            return snippets;
        json_array_insert_new(snippets, 0, buffer_snippet(file, text, current));
    }
}

/* ---- Edits of single lines ---- */

static mw_text line_at(const buffer *b, size_t start) {
    return mw_part(buffer_text(b), start, mw_line_end(buffer_text(b), start));
}

static void drop_edit(buffer *b, size_t index) {
    free(b->edits.at[index].old.at);
    memmove(b->edits.at + index, b->edits.at + index + 1,
            (--b->edits.count - index) * sizeof *b->edits.at);
}

/* Before the text changes. A change of several lines teaches nothing, and ends the edits in them.
 */
static void note_edit(buffer *b, replacement r) {
    mw_text text = buffer_text(b);
    line_edit own = {mw_line_start(text, r.begin), .time = r.time};
    mw_text line = line_at(b, own.line);
    bool is_in_line = r.end <= own.line + line.length && mw_line_end(r.with, 0) == r.with.length;
    bool moves_line = r.begin == r.end && r.begin == own.line && !is_in_line;
    for (size_t i = b->edits.count; i-- > 0;) {
        line_edit *edit = &b->edits.at[i];
        bool is_touched =
            edit->line <= r.end && r.begin < edit->line + line_at(b, edit->line).length;
        if (is_in_line && r.is_by_hand && edit->line == own.line) {
            own.old = edit->old;
            edit->old.at = NULL;
        }
        if (is_in_line ? edit->line == own.line : is_touched && !moves_line && edit->line != r.end)
            drop_edit(b, i);
        else if (edit->line >= r.end)
            edit->line += r.with.length - (r.end - r.begin);
    }
    if (!is_in_line || !r.is_by_hand || (!own.old.at && line.length > LONGEST_LINE))
        return;
    if (b->edits.count == MOST_KEPT)
        drop_edit(b, 0);
    bool has_old =
        own.old.at || (MW_RESERVE(&own.old, 1) && MW_APPEND(&own.old, line.bytes, line.length));
    if (!has_old || !MW_PUSH(&b->edits, own))
        free(own.old.at);
}

/* After it has. A line that is as it was has been undone. */
static void forget_undone(buffer *b) {
    for (size_t i = b->edits.count; i-- > 0;) {
        const line_edit *edit = &b->edits.at[i];
        if (edit->line != mw_line_start(buffer_text(b), edit->line) ||
            mw_same_text(line_at(b, edit->line), (mw_text){edit->old.at, edit->old.count}))
            drop_edit(b, i);
    }
}

bool buffer_replace(buffer *b, replacement r) {
    mw_bytes *text = &b->text;
    size_t length = text->count - (r.end - r.begin) + r.with.length;
    if (!MW_RESERVE(text, length + 1))
        return false;
    if (r.begin == r.end && !r.with.length)
        return true;
    note_written(b, r);
    note_edit(b, r);
    memmove(text->at + r.begin + r.with.length, text->at + r.end, text->count - r.end);
    mw_copy(text->at + r.begin, r.with.bytes, r.with.length);
    text->count = length;
    forget_undone(b);
    return true;
}

void buffer_release(buffer *b) {
    while (b->edits.count)
        drop_edit(b, b->edits.count - 1);
    free(b->text.at);
    free(b->written.at);
    free(b->edits.at);
    free(b->declined.at);
    *b = (buffer){.name = b->name, .is_private = b->is_private};
}
