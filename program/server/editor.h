/* Under --editor, the requests of today's plug-ins are answered as `inline` answers. */
#ifndef MW_EDITOR_H
#define MW_EDITOR_H

#include "exchange.h"

/* These make a request an MW_INLINE if it fills in a middle. The second also takes apart a prompt
 * whose markers the client wrote. */
mw_status editor_claim_infill(exchange *x);
mw_status editor_claim_completion(exchange *x);
/* Once the protocol has read the fields. */
mw_status editor_add_call(exchange *x);

static inline bool is_for_editor(const exchange *x) {
    return x->question == MW_INLINE;
}

#endif
