/* Draws one text of a list, by the weight of all its spellings, and forces it. */
#ifndef MW_OPTIONS_H
#define MW_OPTIONS_H

#include "rules/sequence.h"
#include "search/weighing.h"

/* The options follow `prompt`. `weighing` starts zeroed, and is so again after success. */
mw_status mw_force_option(mw_weighing *weighing, mw_sequence *s, const mw_prompt *prompt,
                          const mw_list *list, const mw_spellings *spellings);

/* Apart from that of the loop's own draws. */
static inline uint64_t mw_forced_stream(const mw_sequence *s) {
    return mw_mix(s->stream, UINT32_MAX);
}

#endif
