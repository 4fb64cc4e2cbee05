/* Where JSON text stands after each of its bytes, and which keys each open object has had. */
#ifndef MW_KEY_TRAIL_H
#define MW_KEY_TRAIL_H

#include "recognizers/json_marks.h"

typedef enum {
    MW_AMONG_VALUES,
    MW_BEFORE_KEY,
    MW_IN_KEY,
    MW_AT_KEY_END /* just past its closing quote */
} mw_key_stage;

/* Positions count bytes of the text, so each is also the index of a step. */
typedef struct {
    mw_in_json json;
    mw_key_stage stage;
    bool in_object;
    uint32_t opened;      /* where the innermost bracket stands */
    uint32_t key;         /* where the latest key starts, inside its quotes */
    uint32_t earlier_key; /* the step MW_AT_KEY_END of the object's key before that; or 0 */
} mw_key_step;

typedef struct {
    mw_bytes text;
    MW_ARRAY(mw_key_step) steps; /* one more than the text has bytes */
} mw_key_trail;

/* These two return false if memory is short. */
bool mw_key_trail_begin(mw_key_trail *trail);
bool mw_key_trail_add(mw_key_trail *trail, char byte);
void mw_key_trail_back(mw_key_trail *trail, size_t count);
void mw_key_trail_release(mw_key_trail *trail);

static inline mw_key_step mw_last_key_step(const mw_key_trail *trail) {
    return trail->steps.at[trail->text.count];
}

/* The key whose step MW_AT_KEY_END this is, as it was written. */
static inline mw_text mw_key_ending_at(const mw_key_trail *trail, uint32_t step) {
    uint32_t start = trail->steps.at[step].key;
    return (mw_text){trail->text.at + start, step - 1 - start};
}

/* Whether the text ends in a key that its object has had, or in what could become one. */
bool mw_may_repeat_key(const mw_key_trail *trail);

#endif
