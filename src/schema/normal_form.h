/* From a schema to its shapes. */
#ifndef MW_NORMAL_FORM_H
#define MW_NORMAL_FORM_H

#include "schema/shapes.h"

typedef struct {
    mw_schema *s;
    struct mw_known_shapes *known; /* for each value of the schema's JSON, and for its negation */
    size_t depth;
} mw_normalizer;

/* The values that meet all the demands. Only a shape that is `loose` holds any others. */
mw_shapes mw_normalize(mw_normalizer *n, mw_demands demands);

#endif
