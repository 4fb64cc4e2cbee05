/* Whether edits would break a file that is whole, as far as brackets and indentation can tell. */
#ifndef MW_EDITS_SOUNDNESS_H
#define MW_EDITS_SOUNDNESS_H

#include "editor/edits/sites.h"

bool mw_are_sound(const mw_line_edit *edits, size_t count, mw_text text);

#endif
