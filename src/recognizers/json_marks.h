/* Following JSON text, and the tokens that can change where it stands. */
#ifndef MW_JSON_MARKS_H
#define MW_JSON_MARKS_H

#include "text/vocab.h"

/* Follows JSON through its strings. */
typedef struct {
    bool inside, escaped;
} mw_in_json;

static inline mw_in_json mw_in_json_after(mw_in_json at, char byte) {
    bool quote = byte == '"' && !at.escaped;
    return (mw_in_json){at.inside != quote, byte == '\\' && !at.escaped};
}

/* The places in the sorted vocabulary of the tokens with a quote, a comma or a closing bracket. */
typedef MW_ARRAY(uint32_t) mw_json_marks;

/* False if memory is short. */
bool mw_find_json_marks(const mw_vocab *vocab, mw_json_marks *marks);

#endif
