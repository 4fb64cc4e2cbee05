/* The last few places where the person has worked. The snippets of a place lead its prompt, so they
 * are chosen once and never change, or the cache would be lost. */
#ifndef MW_EDITOR_PLACES_H
#define MW_EDITOR_PLACES_H

#include "editor/snippets.h"

enum {
    MW_PLACES = 5 /* whose prompts the engine's cache holds together */
};

typedef struct {
    const mw_buffer *buffer; /* NULL for a place that is not in use */
    size_t cursor;
    mw_snippets snippets;
} mw_place;

typedef struct {
    mw_place at[MW_PLACES]; /* the newest first */
} mw_places;

/* The place near this cursor, or else a new one without snippets, for which the oldest goes. */
mw_place *mw_places_visit(mw_places *places, const mw_buffer *buffer, size_t cursor, bool *is_new);
/* Those in this buffer, or with NULL all. */
void mw_places_forget(mw_places *places, const mw_buffer *buffer);

#endif
