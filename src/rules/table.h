/* Makes all rules ready for a request. */
#ifndef MW_RULE_TABLE_H
#define MW_RULE_TABLE_H

#include "rules/rule.h"

/* The caller releases them either way. */
mw_status mw_rules_set_up(mw_ready_rules *rules, const mw_work *work, const mw_prompt *prompt);
void mw_rules_release(mw_ready_rules *rules);

#endif
