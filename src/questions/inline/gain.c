#include "questions/inline/gain.h"

#include "text/characters.h"

/* In keys. `bench/fit_endings.py` fits these on real commits. */
#define COST_OF_A_LOOK 0.55
#define COST_OF_A_WRONG_ONE 2.25

/* A text that closes the gap to what follows also says that nothing else is missing there. */
#define WORTH_OF_A_FIT 1

/* In keys, of a suggestion from one place to another. It is shown only if the text up to the first
 * was right, and taking it is a key too. */
static double expected_gain(mw_possible_end from, mw_possible_end to) {
    double saved = (double)(to.keys - from.keys) - 1;
    if (to.meets_suffix)
        saved += WORTH_OF_A_FIT;
    double costs = from.chance * COST_OF_A_LOOK + (from.chance - to.chance) * COST_OF_A_WRONG_ONE;
    return to.chance * saved - costs + to.later_gain;
}

static const mw_possible_end *best_after(mw_possible_end *from, const mw_possible_end *ends,
                                         size_t count) {
    const mw_possible_end *best = NULL;
    from->later_gain = 0;
    for (const mw_possible_end *to = ends; to < ends + count; to++) {
        double gain = expected_gain(*from, *to);
        if (to->keys > from->keys && gain > from->later_gain) {
            from->later_gain = gain;
            best = to;
        }
    }
    return best;
}

/* What a short suggestion leaves of its line can still be the next one. So going on there saves
 * only a Tab and a look, and puts all that stands at risk. Later lines count only for the
 * suggestion that holds them: at a line's end, most people press Enter without looking. */
const mw_possible_end *mw_best_end(mw_possible_ends ends) {
    size_t in_line = 0;
    while (in_line < ends.count && !ends.at[in_line].is_in_later_line)
        in_line++;
    for (size_t i = in_line; i-- > 0;)
        best_after(&ends.at[i], ends.at + i + 1, in_line - i - 1);
    return best_after(&(mw_possible_end){.chance = 1}, ends.at, ends.count);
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
