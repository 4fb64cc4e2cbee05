/* The one table of rules, in the order in which they are called. RULE(name) stands for the
 * `mw_name_rule` of name.c. */
RULE(rejection)
RULE(choices)
RULE(grammar)
RULE(validator)
RULE(bans)
RULE(favour)
RULE(stops)
RULE(min_tokens)
