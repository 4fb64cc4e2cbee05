/* Finds any of many strings in a stream of bytes (Aho-Corasick), for stops, phrases and lists. */
#ifndef MW_MATCHER_H
#define MW_MATCHER_H

#include "base/base.h"

/* String i is bytes[ends[i - 1]..ends[i]). */
typedef struct {
    mw_bytes bytes;
    MW_ARRAY(uint32_t) ends;
} mw_strings;

static inline mw_text mw_string_at(const mw_strings *strings, size_t index) {
    size_t start = index ? strings->ends.at[index - 1] : 0;
    return (mw_text){strings->bytes.at + start, strings->ends.at[index] - start};
}

bool mw_strings_add(mw_strings *strings, mw_text text);

static inline void mw_strings_clear(mw_strings *strings) {
    strings->bytes.count = 0;
    strings->ends.count = 0;
}

void mw_strings_release(mw_strings *strings);

typedef struct {
    uint32_t child, sibling, fallback;
    uint32_t depth;        /* how many of the last bytes are the start of some string */
    uint32_t match_length; /* of the longest string that ends here; 0 if none */
    uint32_t match;
    unsigned char byte;
} mw_matcher_state;

/* State 0 has matched nothing. */
typedef MW_ARRAY(mw_matcher_state) mw_matcher;

bool mw_matcher_build(mw_matcher *matcher, const mw_strings *strings);
uint32_t mw_matcher_step(const mw_matcher *matcher, uint32_t state, char byte);
/* The same without falling back, for strings that must start at one place: 0 if none goes on. */
uint32_t mw_matcher_extend(const mw_matcher *matcher, uint32_t state, char byte);
/* The state that spells one of the strings. */
uint32_t mw_matcher_find(const mw_matcher *matcher, mw_text string);

#endif
