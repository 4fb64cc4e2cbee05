#include "editor/places.h"

enum {
    SAME_PLACE_BYTES = 1500 /* about a screenful; a longer move is a jump */
};

static bool is_near(const mw_place *place, const mw_buffer *buffer, size_t cursor) {
    return place->buffer == buffer && cursor < place->cursor + SAME_PLACE_BYTES &&
           place->cursor < cursor + SAME_PLACE_BYTES;
}

mw_place *mw_places_visit(mw_places *places, const mw_buffer *buffer, size_t cursor, bool *is_new) {
    size_t index = 0;
    while (index < MW_PLACES && !is_near(&places->at[index], buffer, cursor))
        index++;
    *is_new = index == MW_PLACES;
    if (*is_new) {
        index = MW_PLACES - 1;
        mw_snippets_release(&places->at[index].snippets);
    }
    mw_place here = {buffer, cursor, places->at[index].snippets};
    memmove(places->at + 1, places->at, index * sizeof here);
    places->at[0] = here;
    return places->at;
}

void mw_places_forget(mw_places *places, const mw_buffer *buffer) {
    for (mw_place *place = places->at; place < places->at + MW_PLACES; place++)
        if (!buffer || place->buffer == buffer) {
            mw_snippets_release(&place->snippets);
            place->buffer = NULL;
        }
}
