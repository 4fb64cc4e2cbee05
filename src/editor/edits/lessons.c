#include "editor/edits/lessons.h"

enum {
    /* How far apart linked changes may be. After one example, nearness is all that speaks for a
     * link. */
    LINKED_LINES = 8,
    LINKED_LINES_AFTER_ONE = 2
};

/* ---- Which examples are the same change ---- */

void mw_fill_from_neighbours(const mw_change *pattern, mw_text left, mw_text right,
                             mw_holes *holes) {
    if (!holes->count)
        return;
    mw_fill_holes(mw_trimmed(pattern->left), mw_trimmed(left), true, holes);
    mw_fill_holes(mw_trimmed(pattern->right), mw_trimmed(right), false, holes);
    mw_fill_holes(mw_trimmed(pattern->left), mw_trimmed(left), false, holes);
    mw_fill_holes(mw_trimmed(pattern->right), mw_trimmed(right), true, holes);
}

static mw_change without_indentation(mw_change c) {
    if (c.kind != MW_CHANGES_LINE) {
        c.old = mw_trimmed(c.old);
        c.new = mw_trimmed(c.new);
    }
    return c;
}

/* Whether the pattern, at the other's place, would have written what the other did. */
static bool foresees(const mw_change *pattern, mw_holes holes, const mw_change *other) {
    mw_bytes made = {0};
    if (mw_match_pattern(pattern->old, other->old, 0, &holes) != other->old.length)
        return false;
    mw_fill_from_neighbours(pattern, other->left, other->right, &holes);
    bool is_same =
        mw_append_filled(&made, pattern->new, &holes) &&
        mw_match_pattern(mw_text_of(made), other->new, 0, &(mw_holes){0}) == other->new.length;
    free(made.at);
    return is_same;
}

/* It gives the lesson the holes that this takes. */
static bool takes_in(mw_lesson *lesson, const mw_change *given) {
    const mw_change *newest = &lesson->examples[0]->change;
    if (mw_change_hash(newest) == mw_change_hash(given))
        return true;
    if (newest->kind != given->kind || newest->is_rename || given->is_rename)
        return false;
    mw_change pattern = without_indentation(*newest), other = without_indentation(*given);
    mw_holes holes = lesson->holes;
    size_t letters = 0;
    if (!mw_add_holes(pattern.old, other.old, &holes) ||
        !mw_add_holes(pattern.new, other.new, &holes))
        return false;
    size_t fixed = mw_count_fixed(pattern.old, &holes, &letters) +
                   mw_count_fixed(pattern.new, &holes, &letters);
    if (!fixed || !foresees(&pattern, holes, &other))
        return false;
    lesson->holes = holes;
    return true;
}

/* A full lesson keeps its oldest example in the last place, since that may be a name's definition.
 */
static void add_example(mw_lessons *lessons, const mw_example *example) {
    mw_lesson *own = lessons->all.at, *end = own + lessons->all.count;
    while (own < end && !takes_in(own, &example->change))
        own++;
    if (own == end) {
        *own = (mw_lesson){0};
        lessons->all.count++;
    }
    if (own->count < MW_MOST_EXAMPLES)
        own->count++;
    own->examples[own->count - 1] = example;
    own->key = mw_change_hash(&example->change);
}

static int newest_first(const void *left, const void *right) {
    const mw_example *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? 1 : -1;
    return (a->end < b->end) - (a->end > b->end);
}

void mw_learn_lessons(mw_buffer_list files, mw_lessons *lessons) {
    const size_t most = 256; /* examples, since each is compared with each lesson */
    mw_examples *examples = &lessons->examples;
    *lessons = (mw_lessons){0};
    for (size_t i = 0; i < files.count; i++)
        for (size_t at = 0; at < files.at[i]->recent.hunks.count; at++)
            mw_find_examples(files.at[i], &files.at[i]->recent.hunks.at[at], examples);
    if (!examples->count || !MW_RESERVE(&lessons->all, MW_MIN(examples->count, most)))
        return;
    qsort(examples->at, examples->count, sizeof *examples->at, newest_first);
    for (size_t i = 0; i < MW_MIN(examples->count, most); i++)
        add_example(lessons, &examples->at[i]);
}

void mw_lessons_release(mw_lessons *lessons) {
    free(lessons->examples.at);
    free(lessons->all.at);
}

/* ---- Links ---- */

/* 1 for neighbours. It is SIZE_MAX unless the second follows the first within `most` lines. */
static size_t lines_apart(const mw_example *first, const mw_example *second, size_t most) {
    size_t count = 1;
    if (first->file != second->file || first->end > second->begin)
        return SIZE_MAX;
    for (size_t at = first->end; at < second->begin;
         at = mw_next_line(mw_buffer_text(first->file), at))
        if (++count > most)
            return SIZE_MAX;
    return count;
}

/* The furthest that an example must look to that side for one of the other's, or SIZE_MAX. */
static size_t reach_of(const mw_lesson *own, const mw_lesson *other, bool is_above) {
    size_t most = own->count > 1 ? LINKED_LINES : LINKED_LINES_AFTER_ONE, reach = 0;
    for (size_t i = 0; i < own->count && reach != SIZE_MAX; i++) {
        size_t nearest = SIZE_MAX;
        for (size_t j = 0; j < other->count; j++) {
            const mw_example *a = own->examples[i], *b = other->examples[j];
            size_t lines = is_above ? lines_apart(b, a, most) : lines_apart(a, b, most);
            nearest = MW_MIN(nearest, lines);
        }
        reach = MW_MAX(reach, nearest);
    }
    return reach;
}

/* One example beside two of ours is a neighbour by chance. So is any, beside a single rename. */
size_t mw_find_links(const mw_lessons *lessons, const mw_lesson *own,
                     mw_link links[MW_MOST_LINKS]) {
    size_t count = 0;
    if (own->count == 1 && own->examples[0]->change.is_rename)
        return 0;
    for (const mw_lesson *other = lessons->all.at; other < lessons->all.at + lessons->all.count;
         other++) {
        if (other == own || other->count < own->count)
            continue;
        size_t above = reach_of(own, other, true), below = reach_of(own, other, false);
        if (above == SIZE_MAX && below == SIZE_MAX)
            continue;
        if (count < MW_MOST_LINKS)
            links[count] = (mw_link){other, above < below, MW_MIN(above, below)};
        count++;
    }
    return count;
}
