/* All that a request's settings say of its text, made ready once for its samples. */
#ifndef MW_RULES_H
#define MW_RULES_H

#include "rows/workspace.h"
#include "rules/list.h"
#include "rules/phrases.h"

typedef struct {
    mw_phrases *shunned, *favoured; /* NULL for none */
    mw_recognizer recognizer;       /* without `start` if there is none, or the engine has it */
    bool compiled;
    mw_list list; /* the choices, or all that the recognizer allows if that is little */
} mw_rules;

/* What every question that weighs or writes text under rules honours. */
#define MW_PHRASE_SETTINGS "ban phrase_bias match "
#define MW_LIST_SETTINGS "choices regex json_schema grammar recognizer "

/* Checks a regex or a schema, and puts its translation in the settings' `grammar`. */
mw_status mw_rules_translate(mw_settings *settings, mw_error *error);
/* A ban or a phrase may begin in the text `before` the cursor. */
mw_status mw_rules_build(mw_rules *rules, const mw_workspace *work, mw_text before);
void mw_rules_release(mw_rules *rules);

/* Masks the tokens that would go on with the text, so never an end token. False if there is none.
 */
bool mw_rule_mask(const mw_workspace *work, mw_reader *reader, uint32_t *bits);

/* Whether it is text that the mask leaves out. Where the text may end, such a token ends it. */
static inline bool mw_rule_refuses(const mw_workspace *work, const uint32_t *bits, mw_token token) {
    return !mw_mask_has(bits, (size_t)token) && mw_spelled_length(work->vocab, token) &&
           !mw_is_end(work, token);
}

#endif
