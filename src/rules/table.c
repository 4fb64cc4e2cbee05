#include "rules/table.h"

#define RULE(name) extern const mw_rule mw_##name##_rule;
#include "rules/table.inc"
#undef RULE

static const mw_rule *const RULES[MW_RULE_COUNT] = {
#define RULE(name) &mw_##name##_rule,
#include "rules/table.inc"
#undef RULE
};

mw_status mw_rules_set_up(mw_ready_rules *rules, const mw_work *work, const mw_prompt *prompt) {
    for (size_t i = 0; i < MW_RULE_COUNT; i++) {
        rules->at[i].rule = RULES[i];
        if (RULES[i]->set_up)
            MW_TRY(RULES[i]->set_up(work, prompt, &rules->at[i].shared));
    }
    return MW_OK;
}

void mw_rules_release(mw_ready_rules *rules) {
    for (size_t i = 0; i < MW_RULE_COUNT; i++)
        if (rules->at[i].shared)
            rules->at[i].rule->free_shared(rules->at[i].shared);
}
