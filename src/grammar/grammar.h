/* Patterns and schemas become GBNF here, and XGrammar only ever sees that. Its own converters pass
 * over what they cannot enforce, and let invalid JSON through in strings with a length, a pattern
 * or a format. Here, what has no translation is refused, so translating is the check, and it is the
 * same for every face. The grammar may allow less than its source does, and never more. */
#ifndef MW_GRAMMAR_H
#define MW_GRAMMAR_H

#include "base/base.h"

/* Each appends a whole grammar to `gbnf`, and leaves a zero after it. */
mw_status mw_grammar_from_regex(mw_text regex, mw_bytes *gbnf, mw_error *error);
mw_status mw_grammar_from_gbnf(mw_text source, mw_bytes *gbnf, mw_error *error);

typedef struct {
    bool forces_little; /* from every place in it, a few kB at most lead to an end */
    bool may_be_few;    /* it may allow few enough texts to be listed */
} mw_grammar_size;

/* Takes what those have written, and refuses it in the name of `setting` if no text of it ends. */
mw_status mw_grammar_measure(mw_text gbnf, const char *setting, mw_grammar_size *size,
                             mw_error *error);
/* The end of the literal, class or count that starts at `at`; or else of that one byte. */
size_t mw_gbnf_part_end(mw_text gbnf, size_t at);

#endif
