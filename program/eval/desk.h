/* Where the typist meets the editor: it asks for ghost text, patiently or against the clock. */
#ifndef MW_EVAL_DESK_H
#define MW_EVAL_DESK_H

#include "cli.h"
#include "editor/editor.h"
#include "typist.h"

typedef struct {
    cli *c;
    mw_editor *editor;
    double next_key; /* when it comes; INFINITY while the typist waits */

    /* The last answer. */
    bool was_short, may_grow;
    mw_bytes shown;
    double confidence;
    mw_possible_ends ends;
    mw_bytes longest; /* holds their texts */
    mw_status failure;
} desk;

/* A part of a text that is to be typed into a buffer, which holds all that comes before it. */
typedef struct {
    mw_buffer *buffer;
    mw_text text; /* a suggestion is right if this goes on with it */
    size_t begin, end;
} desk_passage;

/* For the editor's set-up. The desk must not move afterwards. */
mw_editor_client desk_client(desk *d);
/* Opens the command's model, and gives it and the command's settings to the editor. */
mw_status desk_load_model(desk *d);
void desk_release(desk *d);

/* Waits for the long window and for every line, so the answer does not depend on timing. */
mw_status desk_ask(desk *d, mw_buffer *buffer, size_t cursor);
void desk_write(desk *d, desk_passage passage, size_t begin, size_t end);
/* Types at a steady pace, whether or not a suggestion has come. */
mw_status desk_type_in_time(desk *d, desk_passage passage, typist_tally *tally);

/* One line of JSON, which takes `row`, or else one row of a table under DESK_COLUMNS. */
#define DESK_COLUMNS "| Keys saved | Wrong | Characters a Tab | Tabs with several lines |"
mw_status desk_report(desk *d, json_t *row, typist_tally tally);

#endif
