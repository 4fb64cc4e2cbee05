/* A steady window on a long file. Editors send its last lines, so a start that was counted from
 * the cursor would move with each line, and the model would read everything again. Here a start is
 * chosen by content, as the line with the least hash, so it holds until it slides out of reach or a
 * lesser one slides in. That needs no memory of earlier requests. */
#ifndef MW_WINDOW_H
#define MW_WINDOW_H

#include "text/documents.h"

typedef struct {
    const mw_vocab *vocab;
    mw_documents documents;
    size_t tokens, lines; /* the most that it may hold */
} mw_window;

/* 0 if all of the text fits. Otherwise one of the first quarter of the lines that do. The last,
 * unfinished line is not counted, so that typing in it never moves the start. */
mw_status mw_window_start(mw_window window, mw_text text, size_t *start, mw_error *error);
/* The start of the last line, or of one of the `lines` before it. */
size_t mw_steady_line_near_end(mw_text text, size_t lines);
/* How much of a line's end to keep if it is longer than `most`, from a place that seldom moves. */
size_t mw_steady_line_part(mw_text line, size_t most);

#endif
