/* What a request's settings say of its text, where several rules or questions need it. It is made
 * once for all samples, and must not move afterwards. */
#ifndef MW_CONSTRAINTS_H
#define MW_CONSTRAINTS_H

#include "recognizers/json_part.h"
#include "recognizers/phrases.h"
#include "recognizers/unique_keys.h"
#include "search/spellings.h"

typedef struct {
    mw_phrases *penalized;    /* NULL for none */
    mw_recognizer recognizer; /* without `start` if there is none, or the engine has it */
    mw_recognizer compiled;   /* from the settings' grammar */
    mw_json_marks marks;      /* only under a schema */
    mw_unique_keys unique_keys;
    mw_part_rule part; /* only if the text is not the schema's whole JSON */
    mw_list list;      /* the choices, or all that the recognizer allows if that is little */
    mw_spellings spellings;
} mw_constraints;

/* What every question that weighs or writes text under rules honours. */
#define MW_PHRASE_SETTINGS .ban = 1, .phrase_bias = 1, .match = 1
#define MW_LIST_SETTINGS .choices = 1, .regex = 1, .json_schema = 1, .grammar = 1, .recognizer = 1

/* A question's `adjust`: checks a regex or a schema, and puts its translation in `grammar`. */
mw_status mw_translate_rule(mw_settings *settings, const mw_engine_traits *engine, mw_error *error);
mw_status mw_constraints_build(mw_constraints *constraints, const mw_work *work,
                               const mw_prompt *prompt);
/* Those of one kind, or NULL if there are none. A phrase may begin in the prompt. */
mw_status mw_build_phrases(const mw_work *work, const mw_prompt *prompt, mw_phrase_kind kind,
                           mw_phrases **phrases);
/* Only the recognizer and the list, which do not depend on the prompt. */
mw_status mw_constraints_compile(mw_constraints *constraints, const mw_work *work);
void mw_constraints_release(mw_constraints *constraints);

#endif
