/* Takes the texts that a schema's recognizer takes as JSON, where they are written in another
 * notation or are only a part of the JSON. So one grammar holds a call's arguments in any form. */
#ifndef MW_JSON_PART_H
#define MW_JSON_PART_H

#include "recognizers/notation.h"

typedef struct {
    const mw_json_part *part;
    const mw_vocab *vocab;
    mw_recognizer json; /* whose first state has been waited for */
    uint32_t *special;  /* a mask of the tokens that JSON would not read as the notation does */
} mw_part_rule;

/* It borrows the rule, whose first three fields must be set. False if memory is short. */
bool mw_part_recognizer(mw_part_rule *rule, mw_recognizer *recognizer);

#endif
