/* The one table of rules. */
#include "rules/rule.h"

extern const mw_rule mw_rejection_rule, mw_choices_rule, mw_grammar_rule, mw_validator_rule,
    mw_bans_rule, mw_favour_rule, mw_stops_rule, mw_min_tokens_rule;

const mw_rule *const MW_RULE_TABLE[] = {
    &mw_rejection_rule, &mw_choices_rule, &mw_grammar_rule, &mw_validator_rule,
    &mw_bans_rule,      &mw_favour_rule,  &mw_stops_rule,   &mw_min_tokens_rule,
};
