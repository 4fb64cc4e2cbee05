/* The members of an object whose keys are not listed. */
#ifndef MW_OTHER_KEYS_H
#define MW_OTHER_KEYS_H

#include "schema/translation.h"

/* A rule for one such member. `listed` has the keys that are left out, and `is_closed` allows only
 * the keys that match a pattern. */
mw_spelling_of mw_spell_other_member(mw_translation *t, const mw_shape *shape, mw_term *listed,
                                     bool is_closed);

#endif
