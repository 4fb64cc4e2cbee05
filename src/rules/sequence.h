/* Changing a sequence, and putting a question to all its rules. rule.h says what each means. */
#ifndef MW_SEQUENCE_H
#define MW_SEQUENCE_H

#include "rules/rule.h"

/* Call after setting the fields above `path`. */
mw_status mw_sequence_begin(mw_sequence *s);
void mw_sequence_release(mw_sequence *s);
/* Forgets all that has been done to the weights of the prompt's covers. */
mw_status mw_sequence_restart_search(mw_sequence *s);
/* How many more tokens the settings and the context allow. */
size_t mw_room(const mw_sequence *s);
/* Adds bytes to the text. The loop will find tokens for them. */
mw_status mw_force(mw_sequence *s, mw_text text);
/* For `follow`: brings a reader to the text's end. False if it refuses some of the text. */
bool mw_catch_up(mw_reader *reader, const mw_sequence *s);
/* Whether the token would end the text, and add none of its bytes. */
bool mw_writes_nothing(const mw_sequence *s, mw_choice choice);
/* A token that spells forced text was not drawn, and so is never an end token. */
mw_addition mw_preview(const mw_sequence *s, mw_choice choice, bool is_forced);

static inline mw_next_tokens mw_covers_of(const mw_search *search, size_t index) {
    const mw_node *node = &search->nodes.at[index];
    return (mw_next_tokens){
        {node->edited, mw_cover_count(node), true}, node->range, mw_typed_after(search, index)};
}

mw_status mw_rules_follow(mw_sequence *s);
mw_status mw_rules_prepare(mw_sequence *s);
mw_status mw_rules_edit(mw_sequence *s, mw_next_tokens *next, bool penalizes);
mw_status mw_rules_penalize(mw_sequence *s, mw_next_tokens *next);
/* Edits the covers of the open nodes, each once. It is a search's `on_open`. */
mw_status mw_rules_edit_covers(void *sequence, mw_search *search);
size_t mw_rules_accept(const mw_sequence *s, mw_text text);
void mw_rules_cut(const mw_sequence *s, mw_addition *addition);
mw_status mw_rules_judge(mw_sequence *s, const mw_addition *addition, mw_verdict *verdict);
double mw_rules_weigh(const mw_sequence *s, mw_option option);

#endif
