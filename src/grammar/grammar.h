/* Patterns and schemas become GBNF here, and XGrammar only ever sees that. Its own converters pass
 * over what they cannot enforce, and let invalid JSON through in strings with a length, a pattern
 * or a format. Here, what has no translation is refused, so translating is the check, and it is the
 * same for every face. The grammar may allow less than its source does, and never more. */
#ifndef MW_GRAMMAR_H
#define MW_GRAMMAR_H

#include "base/base.h"

/* Each appends a whole grammar to `gbnf`, and leaves a zero after it. */
mw_status mw_grammar_from_regex(mw_text regex, mw_bytes *gbnf, mw_error *error);
mw_status mw_grammar_from_schema(mw_text schema, mw_bytes *gbnf, mw_error *error);
mw_status mw_grammar_from_gbnf(mw_text source, mw_bytes *gbnf, mw_error *error);

#endif
