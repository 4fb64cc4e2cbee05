/* A lesson is all recent examples of one change. Lessons that were always made together are linked.
 */
#ifndef MW_EDITS_LESSONS_H
#define MW_EDITS_LESSONS_H

#include "editor/edits/examples.h"

enum {
    MW_MOST_EXAMPLES = 24, /* of one lesson; more would hardly change a proposal's chance */
    MW_MOST_LINKS = 3
};

typedef struct mw_lesson {
    const mw_example *examples[MW_MOST_EXAMPLES]; /* the newest first, which is the pattern */
    size_t count;
    uint64_t key; /* stays the same as examples are added */
    mw_holes holes;
} mw_lesson;

typedef struct {
    mw_examples examples;
    MW_ARRAY(mw_lesson) all; /* the newest first */
} mw_lessons;

/* Another lesson, of which each example of this one has an example on one side. */
typedef struct {
    const mw_lesson *lesson;
    bool is_above;
    size_t lines; /* the furthest that it was away */
} mw_link;

/* They hold until a buffer changes. Short of memory, it finds fewer. */
void mw_learn_lessons(mw_buffer_list files, mw_lessons *lessons);
void mw_lessons_release(mw_lessons *lessons);
/* Gives their number. If that is over MW_MOST_LINKS, only so many are filled in. */
size_t mw_find_links(const mw_lessons *lessons, const mw_lesson *own, mw_link links[MW_MOST_LINKS]);
/* Fills holes from the text to the left and the right of a place, as the pattern has them there. */
void mw_fill_from_neighbours(const mw_change *pattern, mw_text left, mw_text right,
                             mw_holes *holes);

#endif
