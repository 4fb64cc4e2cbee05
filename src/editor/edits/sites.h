/* Whether a lesson applies at a line, and what it would make of it. */
#ifndef MW_EDITS_SITES_H
#define MW_EDITS_SITES_H

#include "editor/edits/lessons.h"

/* How well a place agrees with an example, in lexemes on each side. */
typedef struct {
    size_t left, right;
    bool is_whole; /* the line is the same; or for lines that come or go, a neighbour is */
} mw_agreement;

typedef struct {
    const mw_lesson *lesson;
    const mw_example *example; /* the one that agrees best */
    size_t line;               /* where it starts; lines are added before it */
    size_t begin, end;         /* of what matches the pattern's `old` */
    mw_agreement with;
    mw_holes holes;
    bool follows_above; /* added lines are indented by the line above them, or else by the one below
                         */
} mw_site;

/* What is to stand in place of one line less its end, or of whole lines. */
typedef struct {
    mw_change_kind kind;
    size_t begin, end;
    mw_bytes new;
} mw_line_edit;

/* `known` may be NULL. A hole with the same word as one of those must have the same filling. */
bool mw_find_site(const mw_lesson *lesson, mw_text text, size_t line, const mw_holes *known,
                  mw_site *site);
/* Whether that line has what the lesson writes. */
bool mw_is_made_at(const mw_lesson *lesson, mw_text text, size_t line);
/* The least that the lesson's other examples agree with its pattern. */
mw_agreement mw_agreement_of_examples(const mw_lesson *lesson);
/* False if memory is short. The caller frees the edit's text either way. */
bool mw_edit_at(const mw_site *site, mw_text text, mw_line_edit *edit);

#endif
