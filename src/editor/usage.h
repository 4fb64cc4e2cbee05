/* How many suggestions were shown and taken, and the waits. It never leaves this process unasked.
 */
#ifndef MW_EDITOR_USAGE_H
#define MW_EDITOR_USAGE_H

#include "editor/buffer.h"

enum {
    MW_KEPT_WAITS = 1000
};

/* A text that was offered somewhere. Editors do not all say when one is taken, but a change that
 * writes it there at once shows that. */
typedef struct {
    const mw_buffer *buffer;
    size_t at;
    mw_bytes text;
    size_t shown, taken;
} mw_offered;

typedef struct {
    mw_offered suggestion;
    double waits[MW_KEPT_WAITS];
    size_t requests;
    size_t without_pass; /* of those: how many the cache answered */
    size_t tokens;       /* that the model has read or written, idle work aside */
} mw_editor_usage;

void mw_note_offer(mw_offered *offer, const mw_buffer *buffer, size_t at, mw_text text);
void mw_note_wait(mw_editor_usage *usage, double seconds, bool needed_pass);
/* After the change has been made. */
void mw_note_change(mw_editor_usage *usage, const mw_buffer *buffer, mw_replacement r);
/* The seconds within which so many in 100 of the last requests were answered. */
double mw_wait_percentile(const mw_editor_usage *usage, size_t percent);
void mw_usage_release(mw_editor_usage *usage);

#endif
