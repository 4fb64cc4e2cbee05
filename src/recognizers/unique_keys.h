/* Takes the JSON that a grammar takes, less the objects that have a key twice. It refuses a byte as
 * soon as only such a key could follow, so that the text never has to go back. */
#ifndef MW_UNIQUE_KEYS_H
#define MW_UNIQUE_KEYS_H

#include "recognizers/json_marks.h"

typedef struct {
    const mw_recognizer *grammar;
    const mw_vocab *vocab;
    const mw_json_marks *marks;
} mw_unique_keys;

/* It borrows all. */
mw_recognizer mw_unique_keys_recognizer(mw_unique_keys *keys);

#endif
