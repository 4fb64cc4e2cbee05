/* A file that is being edited, and what the person has lately done in it. The language server and
 * `eval` both keep their files so. */
#ifndef MW_BUFFER_H
#define MW_BUFFER_H

#include "json.h"

/* Text that was written, and is still there. */
typedef struct {
    size_t begin, end;
    uint64_t time;
} written_part;

/* All the keystrokes in one line. */
typedef struct {
    size_t line; /* where it starts */
    mw_bytes old;
    uint64_t time;
} line_edit;

typedef struct {
    uint64_t proposal, change;
} declined_edit;

typedef struct {
    const char *name;
    mw_bytes text;
    bool is_private; /* it serves only itself */
    MW_ARRAY(written_part) written;
    MW_ARRAY(line_edit) edits;
    MW_ARRAY(declined_edit) declined;
} buffer;

typedef MW_ARRAY(buffer *) buffers;

typedef struct {
    size_t begin, end;
    mw_text with;
    uint64_t time;
    bool is_by_hand; /* and not by a tool, such as a formatter */
} replacement;

static inline mw_text buffer_text(const buffer *b) {
    return (mw_text){b->text.at ? b->text.at : "", b->text.count};
}

/* Narrows it to the part that differs, since some editors send the whole file. */
replacement buffer_narrow(const buffer *b, replacement r);
/* False if memory is short. */
bool buffer_replace(buffer *b, replacement r);
void buffer_release(buffer *b);

/* A part of a file as an item of `input_extra`. Only the current file's keeps its secret values. */
json_t *buffer_snippet(const buffer *file, mw_text part, const buffer *current);
/* What was lately written away from the cursor, as `input_extra`: the newest last. */
json_t *recent_snippets(buffers all, const buffer *current, size_t cursor);

enum {
    /* Tokens before the cursor that the model sees beside those. */
    EDITOR_WINDOW = 1024
};

#endif
