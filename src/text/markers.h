/* The markers with which models are trained to fill in the middle of a file. */
#ifndef MW_MARKERS_H
#define MW_MARKERS_H

#include "base/base.h"

typedef enum {
    MW_FIM_PREFIX,
    MW_FIM_SUFFIX,
    MW_FIM_MIDDLE,
    MW_FIM_REPOSITORY,
    MW_FIM_SEPARATOR,
    MW_FIM_MARKERS
} mw_fim_marker;

/* One family of models' names for them, some of which may be NULL. It is NULL past the last. */
const char *const *mw_fim_names(size_t family);

#endif
