/* Under --editor, the requests of today's plug-ins are answered as `inline` answers. */
#ifndef MW_EDITOR_H
#define MW_EDITOR_H

#include "exchange.h"

/* Before a protocol reads its fields: makes the request an MW_INLINE if it fills in a middle, and
 * takes apart a prompt whose markers the client wrote. */
mw_status editor_claim(exchange *x, bool is_infill);
/* After that: adds the call. */
mw_status editor_add_call(exchange *x);

static inline bool is_for_editor(const exchange *x) {
    return x->question == MW_INLINE;
}

#endif
