#include "questions/inline/gain.h"

#include "text/characters.h"

/* In keys. `bench/fit_endings.py` fits these on real commits. */
#define COST_OF_A_LOOK 0.5
#define COST_OF_A_WRONG_ONE 2.0

double mw_expected_gain(mw_possible_end end) {
    double saved = (double)end.keys - 1; /* since taking it is a key too */
    return end.chance * saved - COST_OF_A_LOOK - (1 - end.chance) * COST_OF_A_WRONG_ONE;
}

size_t mw_keys_to_type(mw_text text) {
    size_t keys = 0;
    for (size_t at = 0; at < text.length; keys++)
        if (mw_ends_line((unsigned char)text.bytes[at]))
            at = mw_skip_blanks(text, mw_next_line(text, at));
        else
            at += mw_character_at(text, at).length;
    return keys;
}
