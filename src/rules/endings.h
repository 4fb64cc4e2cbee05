/* A mask alone would bend the model's answer. After `24` the model may want a comma that the rule
 * refuses, and then another digit would beat the brace. But it meant that the number ends. So all
 * the ways to end a text, or a value in JSON, count for the ways that are allowed. */
#ifndef MW_ENDINGS_H
#define MW_ENDINGS_H

#include "rules/rule.h"

/* Where the whole text may end, all tokens that would end it become one, so that cut-offs weigh
 * ending as a whole. The likeliest of them carries their sum. */
void mw_merge_text_endings(const mw_work *work, const uint32_t *mask, mw_logits logits);

/* A token that ends a value. */
typedef struct {
    mw_text text;
    size_t index; /* of its weight */
    double weight;
    bool is_allowed;
} mw_value_ending;

typedef struct {
    const mw_sequence *sequence;
    mw_reader *reader;
    mw_in_json json; /* at the text's end */
    mw_next_tokens next;
    MW_ARRAY(mw_value_ending) all; /* sorted by text */
    double mass;                   /* of all tokens before the mask, if a number may end here */
} mw_value_endings;

/* Call the first before the mask is applied, with the fields above `all` set, and the second after.
 * False if memory is short. */
bool mw_note_value_endings(mw_value_endings *endings);
void mw_merge_value_endings(mw_value_endings *endings);

#endif
