#include "editor/edits/examples.h"

#include "text/vocab.h"

enum {
    MOST_LINES_AT_ONCE = 4 /* that are added or deleted; a proposal must be read at a glance */
};

typedef struct {
    mw_text text;
    size_t starts[MW_HUNK_LINES + 1], count;
} lines;

typedef struct {
    const mw_buffer *file;
    const mw_hunk *hunk;
    lines old, new;
    /* The most that the lines from these on can have in common, if they are paired in order. */
    size_t common[MW_HUNK_LINES + 1][MW_HUNK_LINES + 1];
    mw_examples *found;
} comparison;

static lines split(mw_text text) {
    lines all = {.text = text};
    for (size_t at = 0; at < text.length && all.count < MW_HUNK_LINES; at = mw_next_line(text, at))
        all.starts[all.count++] = at;
    all.starts[all.count] = text.length;
    return all;
}

static mw_text line_at(const lines *all, size_t index) {
    return mw_line_at(all->text, all->starts[index]);
}

/* ---- Pairing old lines with new ones ---- */

/* 0 if the one is no version of the other. */
static size_t likeness(const comparison *c, size_t old, size_t new) {
    mw_text a = mw_trimmed(line_at(&c->old, old)), b = mw_trimmed(line_at(&c->new, new));
    size_t letters = 0;
    size_t shared =
        mw_count_agreeing(a, b, false, &letters) + mw_count_agreeing(a, b, true, &letters);
    if (mw_same_text(a, b))
        return shared + 1;
    bool is_in_place = c->old.count == c->new.count &&old == new &&a.length &&b.length;
    return letters || is_in_place ? shared + 1 : 0;
}

static void compare(comparison *c) {
    for (size_t old = c->old.count; old-- > 0;)
        for (size_t new = c->new.count; new -- > 0;) {
            size_t apart = MW_MAX(c->common[old + 1][new], c->common[old][new + 1]);
            c->common[old][new] =
                MW_MAX(apart, likeness(c, old, new) + c->common[old + 1][new + 1]);
        }
}

/* ---- The changes ---- */

static void add_example(comparison *c, mw_change change, size_t first_new, size_t last_new) {
    mw_example own = {change, c->file, c->hunk->begin + c->new.starts[first_new],
                      c->hunk->begin + c->new.starts[last_new], .time = c->hunk->time};
    if (MW_RESERVE(c->found, c->found->count + 1))
        c->found->at[c->found->count++] = own;
}

/* The neighbours are the old lines, since those are what another place still has. */
static mw_change between_lines(const comparison *c, mw_change_kind kind, size_t first,
                               size_t last) {
    mw_text text = mw_buffer_text(c->file), none = {"", 0};
    mw_change own = {kind, none, none, none, .right = mw_line_at(text, c->hunk->end)};
    if (first > 0)
        own.left = line_at(&c->old, first - 1);
    else if (c->hunk->begin > 0)
        own.left = mw_line_at(text, mw_previous_line(text, c->hunk->begin));
    if (last < c->old.count)
        own.right = line_at(&c->old, last);
    return own;
}

static bool is_worth_learning(mw_text text, size_t line_count) {
    size_t letters = 0;
    return mw_count_fixed(text, &(mw_holes){0}, &letters) && line_count <= MOST_LINES_AT_ONCE &&
           text.length <= MW_LONGEST_LINE;
}

/* Lines that have no partner, on either side. */
static void add_unpaired(comparison *c, mw_range old, mw_range new) {
    mw_change gone = between_lines(c, MW_DELETES_LINES, old.begin, old.end);
    mw_change come = between_lines(c, MW_ADDS_LINES, old.end, old.end);
    gone.old = mw_part(c->old.text, c->old.starts[old.begin], c->old.starts[old.end]);
    come.new = mw_part(c->new.text, c->new.starts[new.begin], c->new.starts[new.end]);
    if (is_worth_learning(gone.old, old.end - old.begin))
        add_example(c, gone, new.begin, new.begin);
    if (is_worth_learning(come.new, new.end - new.begin))
        add_example(c, come, new.begin, new.end);
}

static void add_pair(comparison *c, size_t old, size_t new) {
    mw_text before = line_at(&c->old, old), after = line_at(&c->new, new);
    mw_change own;
    if (MW_MAX(before.length, after.length) <= MW_LONGEST_LINE &&
        mw_find_change(before, after, &own))
        add_example(c, own, new, new + 1);
}

static void add_all(comparison *c) {
    mw_range old = {0}, new = {0}; /* the lines since the last pair */
    while (old.end < c->old.count && new.end < c->new.count) {
        size_t own = likeness(c, old.end, new.end), best = c->common[old.end][new.end];
        if (own && own + c->common[old.end + 1][new.end + 1] == best) {
            add_unpaired(c, old, new);
            add_pair(c, old.end++, new.end++);
            old.begin = old.end;
            new.begin = new.end;
        } else if (c->common[old.end + 1][new.end] == best) {
            old.end++;
        } else {
            new.end++;
        }
    }
    add_unpaired(c, (mw_range){old.begin, c->old.count}, (mw_range){new.begin, c->new.count});
}

static bool has_twins(const mw_examples *all, size_t first) {
    for (size_t i = first; i < all->count; i++)
        for (size_t j = first; j < i; j++)
            if (mw_change_hash(&all->at[i].change) == mw_change_hash(&all->at[j].change))
                return true;
    return false;
}

void mw_find_examples(const mw_buffer *file, const mw_hunk *hunk, mw_examples *found) {
    size_t first = found->count;
    comparison c = {file, hunk, split(mw_text_of(hunk->old)),
                    split(mw_part(mw_buffer_text(file), hunk->begin, hunk->end)), .found = found};
    compare(&c);
    add_all(&c);
    /* One change on several lines at once is a tool's, which has gone as far as it was meant to. */
    if (hunk->is_pasted && has_twins(found, first))
        found->count = first;
}
