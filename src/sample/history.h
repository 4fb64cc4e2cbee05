/* The tokens before a row, which penalties look at. */
#ifndef MW_SAMPLE_HISTORY_H
#define MW_SAMPLE_HISTORY_H

#include "text/vocab.h"

typedef struct {
    const mw_token *ids;
    size_t length;
    size_t generated;      /* how many of the last ids are not prompt */
    const mw_vocab *vocab; /* NULL for a lone row */
} mw_history;

#endif
