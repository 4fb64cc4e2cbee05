/* The core's limits. docs/limits.md lists them for users. */
#ifndef MW_LIMITS_H
#define MW_LIMITS_H

enum {
    MW_MAX_VOCAB = 1 << 22,
    MW_MAX_PIECE_BYTES = 1 << 12,
    MW_MAX_CONTEXT = 1 << 20,
    MW_MAX_PROMPT_BYTES = 1 << 24,
    MW_MAX_STRINGS = 1 << 12, /* stops; and again bans, phrases and choices */
    MW_MAX_STRING_BYTES = 1 << 10,
    MW_MAX_BIAS_TOKENS = 1 << 20,
    MW_MAX_END_TOKENS = 1 << 10,
    MW_MAX_SNIPPETS = 1 << 10,
    MW_MAX_NAMES = 1 << 16, /* that a request lists */
    MW_MAX_NODES = 1 << 20,
    MW_MAX_REWINDS = 256, /* to one checkpoint */
    MW_MAX_ALTERNATIVES = 100,
    MW_MAX_INLINE_COUNT = 8,
    MW_MAX_SUGGESTION_BYTES = 32,
    MW_MAX_PARTED_BYTES = 1 << 17, /* of a score by word or byte */
    MW_MAX_DRY_BREAKERS = 64,
    MW_MAX_PHRASE_BIAS = 100,
    MW_MAX_RULE_BYTES = 1 << 20, /* of a regex, a schema or a grammar */
    MW_MAX_GBNF_BYTES = 1 << 21, /* that it becomes */
    MW_MAX_RULE_MEMORY = 1 << 27,
    MW_MAX_RULE_STEPS = 1 << 25, /* to translate it, or to validate a text */
    MW_MAX_RULE_DEPTH = 64,
    MW_MAX_FILE_BYTES = 1 << 20, /* in a project */
    MW_MAX_PROJECT_FILES = 50000,
    MW_MAX_PROJECT_TOKENS = 1 << 24,
    MW_MAX_LISTED = 512 /* texts that a rule may allow, and still be weighed as a list */
};

/* Messages spell these out. */
#define MW_MAX_REPEATS 10000
#define MW_SPELLED(number) #number
#define MW_TEXT_OF(limit) MW_SPELLED(limit)

#endif
