#include "questions/inline/gain.h"

#include "text/characters.h"

/* In keys. `bench/fit_endings.py` fits these on real commits. */
#define COST_OF_A_LOOK 0.65
#define COST_OF_A_WRONG_ONE 2.0

/* At a line's end many people press Enter without looking, so what could be suggested from there
 * counts only in part. This makes one suggestion of lines that are sure. */
#define SHARE_PAST_LINE_END 0.5

/* In keys, of a suggestion from one place to another. It is shown only if the text up to the first
 * was right, and taking it is a key too. */
static double expected_gain(mw_possible_end from, mw_possible_end to) {
    double saved = (double)(to.keys - from.keys) - 1;
    double costs = from.chance * COST_OF_A_LOOK + (from.chance - to.chance) * COST_OF_A_WRONG_ONE;
    return to.chance * saved - costs + to.later_gain * (to.ends_line ? SHARE_PAST_LINE_END : 1);
}

static const mw_possible_end *best_after(mw_possible_end *from, mw_possible_ends ends,
                                         size_t first) {
    const mw_possible_end *best = NULL;
    from->later_gain = 0;
    for (size_t i = first; i < ends.count; i++) {
        double gain = expected_gain(*from, ends.at[i]);
        if (gain > from->later_gain) {
            from->later_gain = gain;
            best = &ends.at[i];
        }
    }
    return best;
}

/* What a short suggestion leaves can still be the next one. So going on saves only a Tab and a
 * look, and puts all that stands at risk. */
const mw_possible_end *mw_best_end(mw_possible_ends ends) {
    for (size_t i = ends.count; i-- > 0;)
        best_after(&ends.at[i], ends, i + 1);
    return best_after(&(mw_possible_end){.chance = 1}, ends, 0);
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
