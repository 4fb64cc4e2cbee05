#include "editor/recent.h"

#include "text/characters.h"

enum {
    MOST_KEPT = 32,      /* parts, and again hunks; far more than a prompt or a search uses */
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

/* ---- Hunks ---- */

static void drop_hunk(mw_recent *recent, size_t index) {
    mw_hunk *hunks = recent->hunks.at;
    free(hunks[index].old.at);
    recent->hunks.count--;
    memmove(hunks + index, hunks + index + 1, (recent->hunks.count - index) * sizeof *hunks);
}

static bool is_small(mw_text lines) {
    size_t count = 0;
    if (lines.length > LONGEST_TYPED)
        return false;
    for (size_t at = 0; at < lines.length; at = mw_next_line(lines, at))
        count++;
    return count <= MW_HUNK_LINES;
}

static bool has_several_lines(mw_text text) {
    return mw_next_line(text, 0) < text.length;
}

/* The whole lines that a change is in. */
static mw_hunk lines_of(mw_text text, mw_replacement r) {
    mw_hunk own = {mw_line_start(text, r.begin), r.end, .time = r.time};
    bool is_whole = own.begin == r.begin && mw_line_start(text, r.end) == r.end &&
                    mw_line_start(r.with, r.with.length) == r.with.length;
    if (!is_whole)
        own.end = mw_next_line(text, r.end);
    own.is_pasted = has_several_lines(r.with) && has_several_lines(mw_part(text, r.begin, r.end));
    return own;
}

/* Lines that come or go join the hunk beside them. Changed lines stay apart, each with its time. */
static bool touch(mw_hunk a, mw_hunk b) {
    if (a.begin == a.end || b.begin == b.end)
        return a.begin <= b.end && b.begin <= a.end;
    return a.begin < b.end && b.begin < a.end;
}

/* The one that lies last in the file, or SIZE_MAX. */
static size_t last_touching(const mw_recent *recent, mw_hunk lines) {
    size_t last = SIZE_MAX;
    for (size_t i = 0; i < recent->hunks.count; i++) {
        const mw_hunk *each = &recent->hunks.at[i];
        if (touch(*each, lines) &&
            (last == SIZE_MAX ||
             each->begin + each->end > recent->hunks.at[last].begin + recent->hunks.at[last].end))
            last = i;
    }
    return last;
}

/* Puts an earlier hunk's old lines back where its present ones stand. */
static bool restore(mw_hunk *own, const mw_hunk *earlier) {
    size_t begin = earlier->begin - own->begin, end = earlier->end - own->begin;
    size_t tail = own->old.count - end, count = begin + earlier->old.count + tail;
    if (!MW_RESERVE(&own->old, count + 1))
        return false;
    memmove(own->old.at + begin + earlier->old.count, own->old.at + end, tail);
    mw_copy(own->old.at + begin, earlier->old.at, earlier->old.count);
    own->old.count = count;
    own->is_pasted |= earlier->is_pasted;
    return true;
}

static void note_hunk(mw_recent *recent, mw_text text, mw_replacement r) {
    const mw_hunk lines = lines_of(text, r);
    size_t growth = r.with.length - (r.end - r.begin); /* it wraps round if the text shrinks */
    mw_hunk own = lines;
    for (size_t i = 0; i < recent->hunks.count; i++)
        if (touch(recent->hunks.at[i], lines)) {
            own.begin = MW_MIN(own.begin, recent->hunks.at[i].begin);
            own.end = MW_MAX(own.end, recent->hunks.at[i].end);
        }
    mw_text present = mw_part(text, own.begin, own.end);
    bool is_kept = r.is_by_hand && is_small(present) && mw_set_bytes(&own.old, present);
    for (size_t i; (i = last_touching(recent, lines)) != SIZE_MAX; drop_hunk(recent, i))
        is_kept = is_kept && restore(&own, &recent->hunks.at[i]);
    for (size_t i = 0; i < recent->hunks.count; i++)
        if (recent->hunks.at[i].begin >= lines.end) {
            recent->hunks.at[i].begin += growth;
            recent->hunks.at[i].end += growth;
        }
    own.end += growth;
    if (is_kept && recent->hunks.count == MOST_KEPT)
        drop_hunk(recent, 0);
    if (!is_kept || !MW_PUSH(&recent->hunks, own))
        free(own.old.at);
}

void mw_recent_note(mw_recent *recent, mw_text text, mw_replacement r) {
    note_written(recent, r);
    note_hunk(recent, text, r);
}

void mw_recent_forget_undone(mw_recent *recent, mw_text text) {
    for (size_t i = recent->hunks.count; i-- > 0;) {
        const mw_hunk *hunk = &recent->hunks.at[i];
        mw_text old = mw_text_of(hunk->old), new = mw_part(text, hunk->begin, hunk->end);
        if (mw_same_text(old, new) || !is_small(old) || !is_small(new))
            drop_hunk(recent, i);
    }
}

void mw_recent_release(mw_recent *recent) {
    for (size_t i = 0; i < recent->hunks.count; i++)
        free(recent->hunks.at[i].old.at);
    free(recent->written.at);
    free(recent->hunks.at);
    *recent = (mw_recent){0};
}
